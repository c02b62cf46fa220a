import type { Source } from '../../model/files/source';
import type { Damaged } from '../../model/finding';
import { isAllZeros } from '../binary/zeros';
import type { Head } from '../format';
import { readDirectory } from '../zip/directory';

/** PyTorch's search for the end record seeks before the start of a file whose size is in this range. */
const SEEKS_BEFORE_START = { from: 4097, to: 69_000 };

export const NO_ZIP_DIRECTORY = 'PytorchStreamReader failed reading zip archive: failed finding central directory';

/** What `torch.load` says of a damaged file, where the damage is of a kind whose message is known. */
export async function torchLoaderError(
  { format, verdict }: Damaged,
  source: Source,
  { bytes }: Head,
): Promise<string | undefined> {
  const head = bytes.subarray(0, 512);
  if (source.size === 0) return 'EOFError: Ran out of input';
  if (!format && head.length === 512 && isAllZeros(head)) return `KeyError: "filename 'storages' not found"`;
  const first = head.toString('latin1', 0, 1);
  if (!format && (first === '<' || first === 'v')) return `invalid load key, '${first}'.`;
  if (verdict !== 'torn' || format !== 'torch' || (await readDirectory(source)).outcome !== 'absent') return undefined;
  const seeksBeforeStart = source.size >= SEEKS_BEFORE_START.from && source.size <= SEEKS_BEFORE_START.to;
  return seeksBeforeStart ? 'OSError: [Errno 22] Invalid argument' : NO_ZIP_DIRECTORY;
}
