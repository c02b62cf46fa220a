import type { Facts } from '../../model/facts';
import { readTail, type Source } from '../../model/files/source';
import { causedBy, torn, type Damaged } from '../../model/finding';
import type { FormatName } from '../../model/report';
import { formatBytes } from '../../text/wording';

const FIRST_LOOK = 4096;
export const LONG_ZERO_RUN = 1_000_000;

function zerosAtEnd(bytes: Buffer): number {
  let end = bytes.length;
  while (end > 0 && bytes[end - 1] === 0) end--;
  return bytes.length - end;
}

export function isAllZeros(bytes: Buffer): boolean {
  return zerosAtEnd(bytes) === bytes.length;
}

/** How many zeros the source ends in, counted no further than `LONG_ZERO_RUN`. */
export async function trailingZeros(source: Source): Promise<number> {
  const zeros = zerosAtEnd(await readTail(source, FIRST_LOOK));
  return zeros < FIRST_LOOK ? zeros : zerosAtEnd(await readTail(source, LONG_ZERO_RUN));
}

/** Whether the zeros at the end reach back to `offset`, or at least as far as they were counted. */
export function zerosReach(source: Source, zeros: number, offset: number): boolean {
  return zeros >= Math.min(source.size - offset, LONG_ZERO_RUN);
}

export function tornByZeros(source: Source, zeros: number, format?: FormatName, facts?: Facts): Damaged {
  const amount = `${formatBytes(zeros)}${zeros >= LONG_ZERO_RUN ? ' or more' : ''}`;
  const reason = `The last ${amount} of ${formatBytes(source.size)} are zeros: the data never reached the disk.`;
  return causedBy('zeros', torn(reason, format, facts));
}

export function allZeros(size: number): Damaged {
  return causedBy('zeros', torn(`All ${formatBytes(size)} are zeros: the data never reached the disk.`));
}

/** Where the zeros at the end begin, however many they are. */
export async function startOfZeroTail(source: Source): Promise<number> {
  let end = source.size;
  for (let length = FIRST_LOOK; end > 0; length = LONG_ZERO_RUN) {
    const bytes = await source.read(Math.max(0, end - length), Math.min(length, end));
    const zeros = zerosAtEnd(bytes);
    end -= zeros;
    if (zeros < bytes.length) break;
  }
  return end;
}
