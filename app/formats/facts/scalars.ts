import { argsOf, isNode, typeName, type Value } from '../pickle/values';
import { isTensor, storageOfTensor, type Storage } from './tensors';

/** The bytes of a small storage, where the file still has them. */
export type StorageReader = (storage: Storage) => Promise<Buffer | undefined>;

type Decoder = [bytes: number, decode: (data: Buffer, at: number) => number];

const FLOAT32: Decoder = [4, (data, at) => data.readFloatLE(at)];
const FLOAT64: Decoder = [8, (data, at) => data.readDoubleLE(at)];
const INT32: Decoder = [4, (data, at) => data.readInt32LE(at)];
const INT64: Decoder = [8, (data, at) => Number(data.readBigInt64LE(at))];
const BFLOAT16: Decoder = [2, (data, at) => Buffer.of(0, 0, data[at] ?? 0, data[at + 1] ?? 0).readFloatLE(0)];
const FLOAT16: Decoder = [
  2,
  (data, at) => {
    const bits = data.readUInt16LE(at);
    const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 0x1f, (bits & 0x3ff) / 1024];
    if (exponent === 0x1f) return fraction === 0 ? sign * Infinity : NaN;
    return sign * (exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15));
  },
];

/** By torch storage type, by tensor type and by numpy type code. */
const DECODERS = new Map<Value | undefined, Decoder>([
  ['Float', FLOAT32],
  ['Double', FLOAT64],
  ['Int', INT32],
  ['Long', INT64],
  ['BFloat16', BFLOAT16],
  ['Half', FLOAT16],
  ['float64', FLOAT64],
  ['float32', FLOAT32],
  ['float16', FLOAT16],
  ['bfloat16', BFLOAT16],
  ['f2', FLOAT16],
  ['f4', FLOAT32],
  ['f8', FLOAT64],
  ['i4', INT32],
  ['i8', INT64],
]);

export function decodeScalar(type: Value | undefined, data: Buffer | undefined): number | undefined {
  const decoder = DECODERS.get(type);
  return decoder && data?.length === decoder[0] ? decoder[1](data, 0) : undefined;
}

/** The first `count` values. Nothing if there are fewer, or they are of another type. */
export function decodeFloats(type: string | undefined, data: Buffer, count: number): Float32Array | undefined {
  const [bytes = Infinity, decode] = DECODERS.get(type) ?? [];
  if (!decode || data.length < count * bytes) return undefined;
  if (decode === FLOAT32[1]) return new Float32Array(new Uint8Array(data.subarray(0, count * bytes)).buffer);
  return new Float32Array(count).map((_, index) => decode(data, index * bytes));
}

function bytesOf(value: Value | undefined): Buffer | undefined {
  if (isNode(value) && value.kind === 'bytes') return value.data;
  // Protocol 2 has no bytes: it spells them as a call that encodes a string.
  const text = typeName(value) === '_codecs.encode' ? argsOf(value)[0] : value;
  return typeof text === 'string' ? Buffer.from(text, 'latin1') : undefined;
}

/** A Python number, a numpy scalar or a tensor of one element. */
export async function scalarOf(value: Value | undefined, readStorage?: StorageReader): Promise<number | undefined> {
  if (typeof value === 'number') return value;
  if (typeName(value).endsWith('.multiarray.scalar')) {
    const [dtype, data] = argsOf(value);
    return decodeScalar(argsOf(dtype)[0], bytesOf(data));
  }
  const storage = isTensor(value) ? storageOfTensor(value) : undefined;
  if (storage?.count !== 1 || !DECODERS.has(storage.type)) return undefined;
  return decodeScalar(storage.type, await readStorage?.(storage));
}
