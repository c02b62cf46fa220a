import { Malformed, type SourceCursor } from '../binary/cursor';

/** The start of one msgpack value. Whatever has a `length` follows it, unread. */
export type Token =
  | { kind: 'scalar'; value: number | boolean | null }
  | { kind: 'map' | 'array' | 'string' | 'binary'; length: number }
  | { kind: 'extension'; length: number; type: number };

/** By first byte: the kinds whose length follows, and in how many bytes. */
// prettier-ignore
const SIZED: Record<number, ['map' | 'array' | 'string' | 'binary' | 'extension', number]> = {
  0xc4: ['binary', 1], 0xc5: ['binary', 2], 0xc6: ['binary', 4],
  0xc7: ['extension', 1], 0xc8: ['extension', 2], 0xc9: ['extension', 4],
  0xd9: ['string', 1], 0xda: ['string', 2], 0xdb: ['string', 4],
  0xdc: ['array', 2], 0xdd: ['array', 4], 0xde: ['map', 2], 0xdf: ['map', 4],
};

const CONSTANTS: Record<number, boolean | null> = { 0xc0: null, 0xc2: false, 0xc3: true };

/** For the first bytes 0xca to 0xd3: two floats, and then unsigned and signed integers of 1, 2, 4 and 8 bytes. */
async function readNumber(cursor: SourceCursor, first: number): Promise<number> {
  if (first === 0xca) return (await cursor.bytes(4)).readFloatBE();
  if (first === 0xcb) return (await cursor.bytes(8)).readDoubleBE();
  const [bytes, isSigned] = [await cursor.bytes(2 ** (first & 3)), first >= 0xd0];
  if (bytes.length === 8) return Number(isSigned ? bytes.readBigInt64BE() : bytes.readBigUInt64BE());
  return isSigned ? bytes.readIntBE(0, bytes.length) : bytes.readUIntBE(0, bytes.length);
}

export async function readToken(cursor: SourceCursor): Promise<Token> {
  const first = (await cursor.bytes(1)).readUInt8();
  if (first < 0x80 || first >= 0xe0) return { kind: 'scalar', value: (first << 24) >> 24 };
  if (first < 0x90) return { kind: 'map', length: first & 0x0f };
  if (first < 0xa0) return { kind: 'array', length: first & 0x0f };
  if (first < 0xc0) return { kind: 'string', length: first & 0x1f };
  if (first in CONSTANTS) return { kind: 'scalar', value: CONSTANTS[first] ?? null };
  if (first >= 0xca && first <= 0xd3) return { kind: 'scalar', value: await readNumber(cursor, first) };

  const isFixedExtension = first >= 0xd4 && first <= 0xd8;
  const [kind, width] = SIZED[first] ?? ['extension', 0];
  if (width === 0 && !isFixedExtension) throw new Malformed('no value starts with the byte c1');
  const length = isFixedExtension ? 2 ** (first - 0xd4) : (await cursor.bytes(width)).readUIntBE(0, width);
  return kind === 'extension' ? { kind, length, type: (await cursor.bytes(1)).readInt8() } : { kind, length };
}
