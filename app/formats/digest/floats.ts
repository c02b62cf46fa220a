import type { FloatType } from '../../model/files/source';

interface Encoding {
  bytes: 1 | 2 | 4 | 8;
  /** The bits that are all set in a value that is not finite. For 8 bytes, of the upper half. */
  special: number;
  /** The type has no infinity, and NaN is just this, with or without its sign bit. */
  onlyNaN?: 'signed' | 'exact';
}

const ENCODINGS: Record<FloatType, Encoding> = {
  float64: { bytes: 8, special: 0x7ff00000 },
  float32: { bytes: 4, special: 0x7f800000 },
  float16: { bytes: 2, special: 0x7c00 },
  bfloat16: { bytes: 2, special: 0x7f80 },
  float8_e5m2: { bytes: 1, special: 0x7c },
  float8_e4m3fn: { bytes: 1, special: 0x7f, onlyNaN: 'signed' },
  float8_e4m3fnuz: { bytes: 1, special: 0x80, onlyNaN: 'exact' },
  float8_e5m2fnuz: { bytes: 1, special: 0x80, onlyNaN: 'exact' },
  float8_e8m0fnu: { bytes: 1, special: 0xff, onlyNaN: 'exact' },
};

export const isFloatType = (dtype: string): dtype is FloatType => Object.hasOwn(ENCODINGS, dtype);

export const bytesOfFloat = (type: FloatType): number => ENCODINGS[type].bytes;

export interface Counts {
  nan: number;
  infinite: number;
}

/**
 * Whether any value may be special, several at a time and with no branch: adding the exponent's lowest bit to the
 * exponent carries into the sign's place only if the exponent is all ones.
 */
function mayHoldSpecial(words: Int32Array, { bytes, special }: Encoding): boolean {
  const lanes = bytes === 1 ? 0x01010101 : bytes === 2 ? 0x00010001 : 1;
  const [mask, carry] = [Math.imul(special, lanes), Math.imul(special & -special, lanes)];
  let [a, b, at] = [0, 0, 0];
  if (bytes === 8) for (at = 1; at < words.length; at += 2) a |= ((words[at] as number) & mask) + carry;
  for (const end = words.length - 3; at < end; at += 4) {
    a |= (((words[at] as number) & mask) + carry) | 0 | ((((words[at + 1] as number) & mask) + carry) | 0);
    b |= (((words[at + 2] as number) & mask) + carry) | 0 | ((((words[at + 3] as number) & mask) + carry) | 0);
  }
  for (; at < words.length; at++) a |= ((words[at] as number) & mask) + carry;
  return ((a | b) & Math.imul(lanes, 1 << (8 * Math.min(bytes, 4) - 1))) !== 0;
}

/** Counts the NaNs and infinities among little-endian values. */
export function countSpecial(given: Uint8Array, type: FloatType): Counts {
  const encoding: Encoding = ENCODINGS[type];
  const { bytes, special, onlyNaN } = encoding;
  const counts = { nan: 0, infinite: 0 };
  let data = given;
  if (given.byteOffset % 4 !== 0 || given.length % 4 !== 0) {
    data = new Uint8Array(Math.ceil(given.length / 4) * 4);
    data.set(given);
  }
  const words = new Int32Array(data.buffer, data.byteOffset, data.length / 4);
  if (onlyNaN !== 'exact' && !mayHoldSpecial(words, encoding)) return counts;

  const values =
    bytes === 1 ? data : bytes === 2 ? new Uint16Array(data.buffer, data.byteOffset, data.length / 2) : words;
  const magnitude = onlyNaN === 'exact' ? 0xff : 2 ** (8 * Math.min(bytes, 4) - 1) - 1;
  for (let step = bytes === 8 ? 2 : 1, at = step - 1; at < values.length; at += step) {
    const value = (values[at] as number) & magnitude;
    if (value < special || (onlyNaN && value !== special)) continue;
    if (onlyNaN || value > special || (bytes === 8 && values[at - 1] !== 0)) counts.nan++;
    else counts.infinite++;
  }
  return counts;
}
