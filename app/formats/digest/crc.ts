import { createRequire } from 'node:module';
import zlib from 'node:zlib';
import plainCrc32c from 'crc-32/crc32c';

type Crc = (bytes: Buffer, previous?: number) => number;

const POLYNOMIAL = 0xedb88320;

/** The addon uses SIMD and is more than twice as fast, but it is optional and has no build for some systems. */
function load(): { crc32: Crc; crc32c: Crc } {
  try {
    return createRequire(import.meta.url)('@node-rs/crc32') as { crc32: Crc; crc32c: Crc };
  } catch {
    return { crc32: zlib.crc32, crc32c: (bytes, previous) => plainCrc32c.buf(bytes, previous) >>> 0 };
  }
}

/** Zip files use the first. TensorFlow and Orbax use the second, Castagnoli's. */
export const { crc32, crc32c } = load();

/** The product of two polynomials modulo the CRC's own. The highest bit is the constant term. */
function multiply(a: number, b: number): number {
  let product = 0;
  for (; a !== 0; a <<= 1) {
    if (a & 0x80000000) product ^= b;
    b = (b >>> 1) ^ (b & 1 ? POLYNOMIAL : 0);
  }
  return product;
}

/** The CRC of two stretches end to end: the first is moved along by the second's length, by repeated squaring. */
export function combineCrcs(first: number, second: number, secondLength: number): number {
  let oneByte = 0x00800000;
  for (let left = secondLength; left > 0 && first !== 0; left = Math.floor(left / 2)) {
    if (left % 2) first = multiply(oneByte, first);
    oneByte = multiply(oneByte, oneByte);
  }
  return (first ^ second) >>> 0;
}
