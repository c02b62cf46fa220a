import type { Source } from '../../model/files/source';
import { corrupt, torn, type Damaged, type Unreadable } from '../../model/finding';
import type { FormatName } from '../../model/report';
import { formatBytes, formatNumber } from '../../text/wording';
import { tornByZeros, trailingZeros, zerosReach } from '../binary/zeros';
import { describePartial } from '../facts/pickle-facts';
import type { BrokenPickle } from './read';

/** What it means that a pickle, running to the end of a file, could not be read. */
export async function explainBrokenPickle(
  source: Source,
  reading: BrokenPickle,
  format: FormatName,
): Promise<Damaged | Unreadable> {
  if (reading.outcome === 'over-limit') return reading.finding;
  const facts = await describePartial(reading.value);
  if (reading.outcome === 'cut') {
    return torn(`Ends at ${formatBytes(source.size)}, in the middle of its pickle.`, format, facts);
  }
  const zeros = await trailingZeros(source);
  if (zerosReach(source, zeros, reading.at)) return tornByZeros(source, zeros, format, facts);
  return corrupt(`Its pickle is invalid at byte ${formatNumber(reading.at)}: ${reading.problem}.`, format, facts);
}
