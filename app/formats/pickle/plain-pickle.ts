import type { Source } from '../../model/files/source';
import { inUnknownFormat, type Finding } from '../../model/finding';
import type { Depth } from '../../model/report';
import { describePickle } from '../facts/pickle-facts';
import type { Format, Head } from '../format';
import { isPlainText } from '../impostors';
import { surveyPickle } from '../tensors/pickled';
import { torchLoaderError } from '../torch/loader-error';
import { explainBrokenPickle } from './damage';
import { Op } from './opcodes';
import { readPickle } from './read';

/** Protocols 0 and 1 have no mark. These are the ways in which they open a collection or an object. */
const OLD_OPENINGS = /^(\((dp|lp|d|l|i|[A-Z(\]}]|$)|[\]}](q|$)|c[\w.]+(\n\w*(\n[pq(]?|$)|$))/;

function startsAsPickle(head: Buffer): boolean {
  if (head[0] === Op.PROTO) return head.length === 1 || (head.readUInt8(1) >= 2 && head.readUInt8(1) <= 5);
  return OLD_OPENINGS.test(head.toString('latin1', 0, 256));
}

/** A bare pickle is whole if its opcodes reach STOP. */
async function checkPlainPickle(source: Source, { bytes: head }: Head, depth: Depth): Promise<Finding | undefined> {
  const reading = await readPickle(source);
  if (reading.outcome === 'whole') {
    const facts = await describePickle(reading.value);
    return { verdict: 'whole', format: 'pickle', depth, checksums: false, facts };
  }
  // joblib puts raw arrays between the opcodes, which only its own loader can step over.
  if (head.includes('joblib.numpy_pickle')) return inUnknownFormat();
  return explainBrokenPickle(source, reading, 'pickle');
}

export const plainPickle: Format = {
  name: 'pickle',
  // These names are also given to what `torch.save` writes.
  names: [
    // Stable-Baselines3 puts these after a prefix of the user's.
    {
      pattern: /_(replay_buffer|vecnormalize)_\d+_steps\.pkl$/,
      claim: { key: 'pickle', format: 'pickle', acceptsPickle: true },
    },
    {
      pattern: /\.(pkl|pickle)$/i,
      claim: { key: 'likely-pickle', format: 'pickle', sharedWith: 'anything', acceptsPickle: true },
    },
  ],
  sniff({ bytes, claim }) {
    if (!claim?.acceptsPickle || !startsAsPickle(bytes)) return false;
    // Protocol 0 is text, so among text files it takes a longer match.
    return claim.sharedWith !== 'text' || !isPlainText(bytes) || /^\((dp|lp)|^c\S+\n\S+\np\d/.test(bytes.toString());
  },
  check: checkPlainPickle,
  loaderError: torchLoaderError,
  async contents(source) {
    const pickle = await readPickle(source);
    if (pickle.outcome === 'over-limit') return undefined;
    const [{ value }, classes] = [pickle, pickle.outcome === 'whole' ? pickle.classes : undefined];
    return { expectedSize: source.size, blocks: [], tensors: surveyPickle(value, true).tensors, value, classes };
  },
};
