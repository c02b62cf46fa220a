import { excerpt } from '../../text/wording';

/** The bytes are no pickle that Python would load. */
export class PickleFault extends Error {}

function narrowed(value: bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

/** Little-endian two's complement of any length. */
export function binaryInteger(bytes: Buffer): number | bigint {
  if (bytes.length === 0) return 0;
  return narrowed(BigInt.asIntN(bytes.length * 8, BigInt(`0x${Buffer.from(bytes).reverse().toString('hex')}`)));
}

export function textInteger(text: string): number | bigint {
  const digits = /^\s*([+-]?\d+)L?\s*$/.exec(text)?.[1];
  if (digits === undefined) throw new PickleFault(`"${excerpt(text, 20)}" is not an integer`);
  return narrowed(BigInt(digits));
}

export function textFloat(text: string): number {
  if (/^[+-]?nan$/i.test(text)) return NaN;
  const value = Number(text.replace(/inf(inity)?$/i, 'Infinity'));
  if (text.trim() === '' || Number.isNaN(value)) throw new PickleFault(`"${excerpt(text, 20)}" is not a number`);
  return value;
}

const fromHex = (digits: string): string => String.fromCodePoint(Math.min(parseInt(digits, 16), 0x10ffff));

/** Python's `raw-unicode-escape`. */
export function escapedUnicode(text: string): string {
  return text.replace(/\\u[\da-fA-F]{4}|\\U[\da-fA-F]{8}/g, (escape) => fromHex(escape.slice(2)));
}

const SHORT_ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t' };

/** A Python 2 string literal. */
export function quotedString(text: string): string {
  if (!/^(['"]).*\1$/s.test(text)) throw new PickleFault('a string has no quotes');
  return text
    .slice(1, -1)
    .replace(/\\(x[\da-fA-F]{2}|.)/gs, (_, escape: string) =>
      escape.length === 3 ? fromHex(escape.slice(1)) : (SHORT_ESCAPES[escape] ?? escape),
    );
}

/** Little-endian, of one, two or four bytes that are known to be there. Node's own checks cost more than the read. */
export function smallUnsigned(bytes: Buffer, start: number, width: number): number {
  let value = 0;
  for (let at = start + width - 1; at >= start; at--) value = (value << 8) | (bytes[at] as number);
  return value >>> 0;
}
