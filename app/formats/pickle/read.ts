import pLimit from 'p-limit';
import { readUint64, type Source } from '../../model/files/source';
import { overLimit, type Unreadable } from '../../model/finding';
import { formatBytes, formatNumber } from '../../text/wording';
import { LIMITS } from '../limits';
import { PickleFault, smallUnsigned } from './literals';
import { Machine } from './machine';
import { FIXED_BYTES, HEAP_BYTES, LENGTH_BYTES, LINES, Op } from './opcodes';
import type { Value } from './values';

const FIRST_WINDOW = 2 ** 15;
const LARGEST_WINDOW = 2 ** 18;
/** Longer payloads are array data. They are stepped over, so a pickle of any size costs only its structure. */
export const LONGEST_PAYLOAD_READ = 4096;
/** A pickle that has made this much goes on only in its turn, so that many large ones cannot fill the heap together. */
const LARGE_BYTES = 2 ** 22;
const oneLargeAtATime = pLimit(1);
const NEWLINE = 0x0a;

export interface WholePickle {
  outcome: 'whole';
  value: Value;
  /** Its persistent ids, in order. */
  references: Value[];
  classes: ReadonlySet<string>;
  /** The offset after its STOP. */
  end: number;
}

export type BrokenPickle =
  | { outcome: 'cut'; value: Value }
  | { outcome: 'invalid'; value: Value; at: number; problem: string }
  | { outcome: 'over-limit'; finding: Unreadable };

export type PickleReading = WholePickle | BrokenPickle;

/** Reads the pickle that starts at `start`. Nothing in it is imported or called. */
export function readPickle(source: Source, start = 0, machine = new Machine()): Promise<PickleReading> {
  return decode(source, new Decoder(machine, start, source.size), false);
}

async function decode(source: Source, decoder: Decoder, hasTurn: boolean): Promise<PickleReading> {
  for (let window = FIRST_WINDOW; ;) {
    if (!hasTurn && decoder.heapBytes > LARGE_BYTES) return oneLargeAtATime(decode, source, decoder, true);
    const from = decoder.position;
    const bytes = await source.read(from, window);
    const reading = decoder.feed(bytes);
    if (reading) return reading;
    if (decoder.position > from) {
      const steppedOver = decoder.position > from + bytes.length;
      window = steppedOver ? FIRST_WINDOW : Math.min(window * 4, LARGEST_WINDOW);
    } else if (from + bytes.length >= source.size) {
      return decoder.cut();
    } else if (window < LIMITS.pickleLine) {
      window = Math.min(window * 4, LIMITS.pickleLine);
    } else {
      return tooLarge('a line of its pickle', formatBytes(LIMITS.pickleLine));
    }
  }
}

export function tooLarge(what: string, limit: string): BrokenPickle {
  return { outcome: 'over-limit', finding: overLimit(what, limit) };
}

/** Splits windows of bytes into opcodes and their arguments. */
class Decoder {
  /** An estimate, which depends on this pickle alone. */
  heapBytes = 0;
  private opcodes = 0;
  private bytesKept = 0;

  constructor(
    private readonly machine: Machine,
    public position: number,
    private readonly size: number,
  ) {}

  cut(): BrokenPickle {
    return { outcome: 'cut', value: this.machine.partialResult() };
  }

  /** Takes the bytes at `position`. Returns nothing when it needs more, from the new `position`. */
  feed(bytes: Buffer): PickleReading | undefined {
    try {
      return this.run(bytes);
    } catch (error) {
      if (!(error instanceof PickleFault)) throw error;
      return { outcome: 'invalid', value: this.machine.partialResult(), at: this.position, problem: error.message };
    }
  }

  private run(bytes: Buffer): PickleReading | undefined {
    const { machine, position: base } = this;
    for (let at = 0; at < bytes.length; this.position = base + at) {
      const op = bytes[at] as Op;
      if (op === Op.STOP) {
        return {
          outcome: 'whole',
          value: machine.result(),
          references: machine.references,
          classes: machine.classes,
          end: base + at + 1,
        };
      }
      const lengthBytes = LENGTH_BYTES[op] ?? 0;
      const lines = LINES[op] ?? 0;
      const start = at + 1 + lengthBytes;
      if (start > bytes.length) return undefined;

      let end = start + (FIXED_BYTES[op] ?? 0);
      if (lengthBytes > 0)
        end += lengthBytes === 8 ? readUint64(bytes, at + 1) : smallUnsigned(bytes, at + 1, lengthBytes);
      else if (lines > 0) end = endOfLines(bytes, start, lines);
      if (end < 0) return undefined;
      if (base + end > this.size) return this.cut();

      if (end - start > LONGEST_PAYLOAD_READ) {
        machine.stepOver(op, bytes, start, end);
        machine.placeUnread(base + start, end - start);
      } else {
        if (end > bytes.length) return undefined;
        machine.apply(op, bytes, start, end);
        this.bytesKept += end - at;
        if (lengthBytes + lines > 0) this.heapBytes += end - start;
      }
      this.heapBytes += HEAP_BYTES[op] ?? 0;
      at = lines > 0 ? end + 1 : end;

      if (++this.opcodes > LIMITS.pickleOpcodes) {
        return tooLarge('its pickle', `${formatNumber(LIMITS.pickleOpcodes)} opcodes`);
      }
      if (this.bytesKept > LIMITS.pickleBytes) return tooLarge('its pickle', formatBytes(LIMITS.pickleBytes));
      if (this.heapBytes > LIMITS.pickleMemory)
        return tooLarge('its pickle', `${formatBytes(LIMITS.pickleMemory)} in memory`);
      if (machine.depth > LIMITS.nesting) {
        return tooLarge('the nesting of its pickle', `${formatNumber(LIMITS.nesting)} levels`);
      }
    }
    return undefined;
  }
}

/** The offset of the newline that ends the last line, or -1. */
function endOfLines(bytes: Buffer, start: number, lines: number): number {
  const first = bytes.indexOf(NEWLINE, start);
  return lines === 1 || first < 0 ? first : bytes.indexOf(NEWLINE, first + 1);
}
