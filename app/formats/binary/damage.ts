import type { Facts } from '../../model/facts';
import type { Source } from '../../model/files/source';
import { corrupt, overLimit, torn, type Damaged, type Unreadable } from '../../model/finding';
import type { FormatName } from '../../model/report';
import { excerpt, formatBytes, formatNumber } from '../../text/wording';
import { LIMITS } from '../limits';
import type { TensorMap } from '../tensors/tensor-map';
import { EndsEarly, Malformed, TooMany } from './cursor';
import { tornByZeros, trailingZeros } from './zeros';

/** Fewer zeros than this may be the tail of an ordinary value. */
const SUSPICIOUS_ZEROS = 512;

/** The finding for a reader's exception. `part` is what it was reading, such as "its header". Other errors are thrown on. */
export async function explainFault(
  error: unknown,
  source: Source,
  format: FormatName,
  part: string,
  facts: Facts = {},
): Promise<Damaged | Unreadable> {
  if (error instanceof TooMany)
    return overLimit(`the number of its ${error.message}`, formatNumber(LIMITS.listedValues));
  if (!(error instanceof Malformed)) throw error;
  if (error instanceof EndsEarly) return torn(`Ends at ${formatBytes(source.size)}, inside ${part}.`, format, facts);
  const zeros = await trailingZeros(source);
  if (zeros >= SUSPICIOUS_ZEROS) return tornByZeros(source, zeros, format, facts);
  return corrupt(`There is damage in ${part}: ${error.message}.`, format, facts);
}

/** For a reader that gives nothing where a file is too damaged to be read. */
export function unlessMalformed(error: unknown): undefined {
  if (error instanceof Malformed || error instanceof TooMany) return undefined;
  throw error;
}

/** Says in which tensor a file ends, if it ends before its last. */
export function findCut({ blocks, expectedSize }: TensorMap, size: number): string | undefined {
  const index = blocks.findIndex(({ present }) => !present);
  if (index < 0) return undefined;
  const place = `tensor ${formatNumber(index + 1)} of ${formatNumber(blocks.length)} (${excerpt(blocks[index]?.key ?? '')})`;
  return `Ends at ${formatBytes(size)} of ${formatBytes(expectedSize)}, inside ${place}.`;
}
