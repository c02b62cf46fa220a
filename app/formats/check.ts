import type { Depth } from '../report';
import { excerpt, formatBytes } from '../text/wording';
import { BlockReader } from './block-reader';
import { corrupt, isDamaged, torn, unreadable, type Finding } from './finding';
import { findImpostor, findOtherFormat, isPlainText } from './impostors';
import { withLoaderError } from './loader-errors';
import { checkPlainPickle, startsAsPickle } from './plain-pickle';
import { checkSafetensors, HEADER_LENGTH_BYTES, looksLikeSafetensors } from './safetensors';
import type { Source } from './source';
import { checkLegacyTorch, isLegacyTorch } from './torch/legacy';
import { describeZeroTail, isAllZeros, LONG_ZERO_RUN, trailingZeros, zerosReach } from './zeros';
import { checkZip } from './zip/check';
import { readDirectory } from './zip/directory';
import { LOCAL_SIGNATURE } from './zip/local-header';

const HEAD_BYTES = 4096;
const EMPTY_ZIP = Buffer.from('PK\x05\x06', 'latin1');

/** What a file's name says, for where its content cannot speak. */
export type NameClaim =
  /** Nothing: only content that is unmistakably a checkpoint's counts. */
  | 'none'
  /** `model.bin`: a checkpoint, but possibly in a format of someone's own. */
  | 'likely'
  /** `.ckpt` is also TensorFlow's and MindSpore's. */
  | 'any-framework'
  /** `.pth` is also the extension of Python's path files, which are text. */
  | 'torch-or-text'
  | 'torch'
  | 'safetensors';

/** Judges a file by its content. Returns nothing for a file that is no checkpoint. */
export async function checkFile(source: Source, claim: NameClaim, depth: Depth): Promise<Finding | undefined> {
  const finding = await checkContent(source, claim, depth);
  if (isDamaged(finding)) return withLoaderError(finding, source, claim);
  if (finding?.verdict !== 'whole' || finding.checksums) return finding;
  // With nothing to verify, reading every byte still shows that the storage can deliver them.
  if (depth === 'deep') await readThrough(source);
  const zeroed = source.size > LONG_ZERO_RUN && (await trailingZeros(source)) >= LONG_ZERO_RUN;
  return zeroed ? { ...finding, zeroed } : finding;
}

async function readThrough(source: Source): Promise<void> {
  const chunks = new BlockReader(source).chunks(0, source.size);
  while (!(await chunks.next()).done);
}

async function checkContent(source: Source, claim: NameClaim, depth: Depth): Promise<Finding | undefined> {
  const head = await source.read(0, HEAD_BYTES);
  const named = claim !== 'none';
  const signature = head.subarray(0, LOCAL_SIGNATURE.length);

  if (isLegacyTorch(head)) return checkLegacyTorch(source, depth);
  if (looksLikeSafetensors(head, !named)) return checkSafetensors(source, depth);
  if (signature.equals(LOCAL_SIGNATURE) || signature.equals(EMPTY_ZIP)) return checkZip(source, depth, named);
  if (!named) return undefined;

  const size = formatBytes(source.size);
  if (source.size === 0) return torn('Empty: 0 bytes were written.');
  if (
    LOCAL_SIGNATURE.subarray(0, head.length).equals(head) ||
    (claim === 'safetensors' && head.length <= HEADER_LENGTH_BYTES)
  ) {
    return torn(`Ends after ${size}, inside its first header.`);
  }
  const impostor = findImpostor(head, source.size);
  if (impostor) return impostor;
  if (claim === 'torch-or-text' && isPlainText(head) && !/^\((dp|lp)|^c\S+\n\S+\np\d/.test(head.toString()))
    return undefined;
  if (claim !== 'safetensors' && startsAsPickle(head)) return checkPlainPickle(source, head, depth);
  return explainUnknown(source, head, claim);
}

/** A file under a checkpoint's name that starts as no format that we read. */
async function explainUnknown(source: Source, head: Buffer, claim: NameClaim): Promise<Finding | undefined> {
  const size = formatBytes(source.size);
  const other = findOtherFormat(head);
  if (!other) {
    const zeros = await trailingZeros(source);
    if (zeros === source.size) return torn(`All ${size} are zeros: the data never reached the disk.`);
    const bare = isAllZeros(head.subarray(HEADER_LENGTH_BYTES));
    if (bare && zeros > 0 && zerosReach(source, zeros, HEADER_LENGTH_BYTES))
      return torn(describeZeroTail(source, zeros));
    if ((await readDirectory(source)).outcome === 'found') {
      return corrupt(`Its ${size} end as a zip does, but the first bytes have been overwritten.`);
    }
  }
  if (claim === 'likely') return undefined;
  if (other) return unreadable(`Not checked: it is a ${other} file, which this tool does not read.`);
  if (isPlainText(head))
    return corrupt(`Holds ${size} of text, not a checkpoint: "${excerpt(head.toString().trim(), 60)}".`);
  if (claim === 'any-framework' && !isAllZeros(head)) {
    return unreadable(`Not checked: its ${size} are in no format that this tool reads.`);
  }
  return corrupt(`Its ${size} start with bytes that begin no checkpoint (${head.toString('hex', 0, 8)}).`);
}
