import type { Format } from '../../report';
import { formatBytes, formatNumber } from '../../text/wording';
import { corrupt, torn, type Damaged, type Unreadable } from '../finding';
import type { Source } from '../source';
import { describePartial } from '../training/contents';
import { describeZeroTail, trailingZeros, zerosReach } from '../zeros';
import type { BrokenPickle } from './read';

/** What it means that a pickle, running to the end of a file, could not be read. */
export async function explainBrokenPickle(
  source: Source,
  reading: BrokenPickle,
  format: Format,
): Promise<Damaged | Unreadable> {
  if (reading.outcome === 'over-limit') return reading.finding;
  const contents = await describePartial(reading.value);
  if (reading.outcome === 'cut') {
    return torn(`Ends at ${formatBytes(source.size)}, in the middle of its pickle.`, format, contents);
  }
  const zeros = await trailingZeros(source);
  if (zerosReach(source, zeros, reading.at)) return torn(describeZeroTail(source, zeros), format, contents);
  return corrupt(`Its pickle is invalid at byte ${formatNumber(reading.at)}: ${reading.problem}.`, format, contents);
}
