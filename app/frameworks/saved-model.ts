import { Cursor, Malformed } from '../formats/binary/cursor';
import { explainFault } from '../formats/binary/damage';
import type { Reader } from '../formats/reader';
import { isDesktopLitter } from '../layout/file-kinds';
import type { Framework } from '../layout/framework';
import { badAt } from '../layout/messages';
import type { Shape } from '../layout/shape';
import type { Source } from '../model/files/source';
import { torn, type Finding } from '../model/finding';
import { formatBytes } from '../text/wording';
import { inspectBundles } from './tensorflow';

const GRAPH = 'saved_model.pb';
const VARIABLES = 'variables';
const OWN_ENTRY = /^((saved_model|fingerprint|keras_metadata)\.pb|variables|assets(\.extra)?|debug)$/;
/** A version, and the tag and length of the first graph. */
const HEAD_BYTES = 32;
const [VERSION_TAG, GRAPH_TAG] = [0x08, 0x12];

/** The protocol buffer records the length of its graph, which is nearly all of the file. */
async function checkGraph(source: Source): Promise<Finding> {
  const cursor = new Cursor(await source.read(0, HEAD_BYTES));
  try {
    let tag = cursor.varint();
    if (tag === VERSION_TAG) [, tag = 0] = cursor.varints(2);
    if (tag !== GRAPH_TAG) throw new Malformed('it does not start with a graph');
    const end = cursor.varint() + cursor.position;
    if (end > source.size) return torn(`Ends at ${formatBytes(source.size)} of ${formatBytes(end)}.`);
    return { verdict: 'whole', format: 'bytes', depth: 'quick', checksums: false, facts: {} };
  } catch (error) {
    return explainFault(error, source, 'bytes', 'its header');
  }
}

const graphReader: Reader = { key: 'saved model', read: async (source) => ({ finding: await checkGraph(source) }) };

/** A folder with anything else in it may be a run, into which a model was exported. */
const holdsNothingElse = ({ entries }: Shape): boolean =>
  [...entries.keys()].every((name) => OWN_ENTRY.test(name) || isDesktopLitter(name));

/** TensorFlow's export. It writes the variables, then the assets, and then the graph. */
export const savedModel: Framework = {
  folder: {
    recognises: (shape) =>
      holdsNothingElse(shape) &&
      shape.subfolders.includes(VARIABLES) &&
      (shape.entries.has(GRAPH) || shape.entries.has('fingerprint.pb') || shape.entries.has('assets')),
    resembles: holdsNothingElse,
    async inspect(checklist) {
      await checklist.need(GRAPH, graphReader, { why: 'it is written after the variables.' });
      await inspectBundles(checklist, VARIABLES);
      // Without an optimizer it is an export, which never outranks the checkpoints beside it.
      const hasOptimizer = [...checklist.parts.values()].some(
        ({ finding }) => finding.verdict === 'whole' && finding.facts.parts?.includes('optimizer'),
      );
      if (!hasOptimizer) checklist.facts = { parts: ['weights'], mayHoldMore: false };
    },
  },
  messages: [
    {
      pattern: /SavedModel file does not exist at|Cannot parse file .*saved_model\.pb/,
      rank: 'framework',
      meaning: "A SavedModel's graph is absent or cut: its export did not finish.",
      fits: badAt(/saved_model\.pb$/),
    },
  ],
};
