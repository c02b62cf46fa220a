import { readUint64, type Source } from '../model/files/source';
import { torn, unreadable, type Finding } from '../model/finding';
import type { Depth } from '../model/report';
import { Malformed, SourceCursor, TooMany } from './binary/cursor';
import { explainFault, findCut, unlessMalformed } from './binary/damage';
import { factsOfTensors } from './facts/parts';
import type { Format } from './format';
import { LIMITS } from './limits';
import type { Value } from './pickle/values';
import { countElements, flatMap, type PlacedTensor } from './tensors/flat-map';
import type { TensorMap } from './tensors/tensor-map';

const FORMAT = 'gguf';
const MAGIC = 'GGUF';
const VERSIONS = [2, 3];
const USUAL_ALIGNMENT = 32;
const MOST_DIMENSIONS = 8;
const LONGEST_KEY_BYTES = 65_535;
const LONGEST_SHOWN_BYTES = 256;

/** By type number: a tensor type's name, and how many values one block holds in how many bytes. */
// prettier-ignore
const TENSOR_TYPES: Record<number, [name: string, values: number, bytes: number]> = {
  0: ['float32', 1, 4], 1: ['float16', 1, 2], 28: ['float64', 1, 8], 30: ['bfloat16', 1, 2],
  24: ['int8', 1, 1], 25: ['int16', 1, 2], 26: ['int32', 1, 4], 27: ['int64', 1, 8],
  2: ['Q4_0', 32, 18], 3: ['Q4_1', 32, 20], 6: ['Q5_0', 32, 22], 7: ['Q5_1', 32, 24], 8: ['Q8_0', 32, 34],
  10: ['Q2_K', 256, 84], 11: ['Q3_K', 256, 110], 12: ['Q4_K', 256, 144], 13: ['Q5_K', 256, 176],
  14: ['Q6_K', 256, 210], 15: ['Q8_K', 256, 292],
  16: ['IQ2_XXS', 256, 66], 17: ['IQ2_XS', 256, 74], 18: ['IQ3_XXS', 256, 98], 19: ['IQ1_S', 256, 50],
  20: ['IQ4_NL', 32, 18], 21: ['IQ3_S', 256, 110], 22: ['IQ2_S', 256, 82], 23: ['IQ4_XS', 256, 136],
  29: ['IQ1_M', 256, 56], 34: ['TQ1_0', 256, 54], 35: ['TQ2_0', 256, 66], 39: ['MXFP4', 32, 17],
};

const [STRING, ARRAY] = [8, 9];
/** By type number: a metadata number's width, and how to read it. */
const NUMBERS: Record<number, [bytes: number, read: (data: Buffer) => Value]> = {
  0: [1, (data) => data.readUInt8()],
  1: [1, (data) => data.readInt8()],
  2: [2, (data) => data.readUInt16LE()],
  3: [2, (data) => data.readInt16LE()],
  4: [4, (data) => data.readUInt32LE()],
  5: [4, (data) => data.readInt32LE()],
  6: [4, (data) => data.readFloatLE()],
  7: [1, (data) => data[0] !== 0],
  10: [8, (data) => data.readBigUInt64LE()],
  11: [8, (data) => data.readBigInt64LE()],
  12: [8, (data) => data.readDoubleLE()],
};

/** Reads the header: the counts, then the metadata, then each tensor's name, shape, type and offset. */
class HeaderReader {
  /** Set if a tensor's size cannot be worked out. */
  unknownType?: number;
  private readonly cursor: SourceCursor;
  private values = 0;

  constructor(private readonly source: Source) {
    this.cursor = new SourceCursor(source);
  }

  async read(): Promise<TensorMap> {
    this.cursor.skip(MAGIC.length + 4);
    const [tensorCount, keyCount] = [await this.uint64(), await this.uint64()];
    const metadata = new Map<string, Value>();
    for (let index = 0; index < keyCount; index++)
      metadata.set(await this.name(), await this.value(await this.uint32()));
    const tensors: PlacedTensor[] = [];
    while (tensors.length < tensorCount) tensors.push(await this.tensor());

    const alignment = Number(metadata.get('general.alignment') ?? USUAL_ALIGNMENT);
    if (!Number.isInteger(Math.log2(alignment))) throw new Malformed('its alignment is no power of two');
    const dataOffset = Math.ceil(this.cursor.position / alignment) * alignment;
    const placed = tensors.map((one) => ({ ...one, offset: dataOffset + (one.offset ?? 0) }));
    const map = flatMap(this.source, placed, [...metadata]);
    const overlap = map.blocks.some(
      ({ offset, length }, at) => offset + length > (map.blocks[at + 1]?.offset ?? Infinity),
    );
    if (overlap) throw new Malformed('two tensors lie in one place');
    return map;
  }

  private async uint32(): Promise<number> {
    return (await this.cursor.bytes(4)).readUInt32LE();
  }

  private async uint64(): Promise<number> {
    if (++this.values > LIMITS.listedValues) throw new TooMany('header values');
    return readUint64(await this.cursor.bytes(8), 0);
  }

  private async name(): Promise<string> {
    const length = await this.uint64();
    if (length === 0 || length > LONGEST_KEY_BYTES) throw new Malformed(`a name has a length of ${length}`);
    return (await this.cursor.bytes(length)).toString();
  }

  /** Null for an array or a long string, which are stepped over. */
  private async value(type: number): Promise<Value> {
    const number = NUMBERS[type];
    if (number) return number[1](await this.cursor.bytes(number[0]));
    if (type === STRING) {
      const length = await this.uint64();
      if (length <= LONGEST_SHOWN_BYTES) return (await this.cursor.bytes(length)).toString();
      this.cursor.skip(length);
    } else if (type === ARRAY) {
      const [itemType, count] = [await this.uint32(), await this.uint64()];
      const width = NUMBERS[itemType]?.[0];
      if (width) this.cursor.skip(width * count);
      else if (itemType === STRING) for (let index = 0; index < count; index++) this.cursor.skip(await this.uint64());
      else for (let index = 0; index < count; index++) await this.value(itemType);
    } else throw new Malformed(`there is no value type ${type}`);
    return null;
  }

  private async tensor(): Promise<PlacedTensor> {
    const [name, dimensions] = [await this.name(), await this.uint32()];
    if (dimensions > MOST_DIMENSIONS) throw new Malformed(`a tensor has ${dimensions} dimensions`);
    // GGUF lists the innermost dimension first.
    const shape: number[] = [];
    while (shape.length < dimensions) shape.unshift(await this.uint64());
    const [type, offset] = [await this.uint32(), await this.uint64()];
    if (!TENSOR_TYPES[type]) this.unknownType = type;
    const [dtype, values, bytes] = TENSOR_TYPES[type] ?? [`type ${type}`, 1, 0];
    const size = Math.ceil(countElements(shape) / values) * bytes;
    if (!Number.isSafeInteger(size + offset)) throw new Malformed('a tensor is larger than any file');
    return { name, dtype, shape, offset, bytes: size };
  }
}

async function checkGguf(source: Source, head: Buffer, depth: Depth): Promise<Finding> {
  const version = head.length >= 8 ? head.readUInt32LE(4) : 0;
  if (version !== 0 && !VERSIONS.includes(version))
    return unreadable('Not checked: only little-endian GGUF files of versions 2 and 3 can be read.');
  const reader = new HeaderReader(source);
  try {
    if (head.length >= 8 && version === 0) throw new Malformed('it has no version');
    const map = await reader.read();
    const facts = factsOfTensors(map.tensors);
    const cut = findCut(map, source.size);
    if (cut) return torn(cut, FORMAT, facts);
    if (reader.unknownType !== undefined)
      return unreadable(
        `Not checked: it has tensors of type ${reader.unknownType}, whose size this tool does not know.`,
      );
    return { verdict: 'whole', format: FORMAT, depth, checksums: false, facts };
  } catch (error) {
    return explainFault(error, source, FORMAT, 'its header');
  }
}

/** llama.cpp's format: a header, and then each tensor's data at an aligned offset. */
export const gguf: Format = {
  name: FORMAT,
  names: [{ pattern: /\.gguf$/i, claim: { key: FORMAT, format: FORMAT } }],
  sniff: ({ bytes }) => bytes.toString('latin1', 0, MAGIC.length) === MAGIC,
  shortestBytes: MAGIC.length,
  check: (source, { bytes }, depth) => checkGguf(source, bytes, depth),
  contents: (source) => new HeaderReader(source).read().catch(unlessMalformed),
  values: true,
};
