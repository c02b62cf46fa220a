import { Malformed, type Cursor } from '../binary/cursor';
import { countElements, type PlacedTensor } from '../tensors/flat-map';
import type { Hdf5File } from './file';
import { readMembers, readTree } from './groups';
import { findMessage, MESSAGE, readHeader, type Message } from './headers';

const [CONTIGUOUS, CHUNKED] = [1, 2];

function readShape(file: Hdf5File, dataspace: Cursor | undefined): number[] {
  if (!dataspace) return [];
  const [version, dimensions] = [dataspace.unsigned(1), dataspace.unsigned(1)];
  dataspace.bytes(version === 1 ? 6 : 2);
  return Array.from({ length: dimensions }, () => dataspace.unsigned(file.lengthBytes));
}

/** The low four bits of the first byte are the type's class. The second byte has its byte order and its sign. */
function readType(datatype: Cursor | undefined): { dtype: string; itemBytes: number } {
  if (!datatype) return { dtype: 'other', itemBytes: 0 };
  const [kind, bits, , itemBytes] = [
    datatype.unsigned(1) & 15,
    datatype.unsigned(1),
    datatype.bytes(2),
    datatype.unsigned(4),
  ];
  const name = kind === 1 ? 'float' : kind === 0 ? (bits & 8 ? 'int' : 'uint') : undefined;
  return { dtype: name ? `${bits & 1 ? 'big-endian ' : ''}${name}${8 * itemBytes}` : 'other', itemBytes };
}

async function readDataset(file: Hdf5File, name: string, messages: Message[], layout: Cursor): Promise<PlacedTensor> {
  const shape = readShape(file, findMessage(messages, MESSAGE.dataspace));
  const { dtype, itemBytes } = readType(findMessage(messages, MESSAGE.datatype));
  const tensor = { name, dtype, shape, bytes: countElements(shape) * itemBytes };
  const requireInside = (address: number | undefined, length: number): void => {
    if (address !== undefined && address + length > file.end) throw new Malformed("an array's data lies past its end");
  };
  const [version, storage] = [layout.unsigned(1), layout.unsigned(1)];
  if (version >= 3 && storage === CONTIGUOUS) {
    const [offset, bytes] = [file.address(layout), layout.unsigned(file.lengthBytes)];
    requireInside(offset, bytes);
    return { ...tensor, offset, bytes };
  }
  if (version === 3 && storage === CHUNKED) {
    // A chunk's key is its size, a mask of filters, and its place in each dimension.
    const [dimensions, tree] = [layout.unsigned(1), file.address(layout)];
    const chunks = tree === undefined ? [] : await readTree(file, tree, 8 + 8 * dimensions);
    for (const { key, address } of chunks) requireInside(address, key.readUInt32LE());
  }
  return tensor;
}

/** Walks a file's groups, and lists its datasets. */
export class DatasetWalk {
  readonly tensors: PlacedTensor[] = [];
  /** Some group could not be entered. */
  isPartial = false;

  /** Each object's name by its address, since several names may lead to one. */
  private readonly pending: Map<number, string>;

  constructor(private readonly file: Hdf5File) {
    this.pending = new Map([[file.root, '']]);
  }

  /** `onFault` may swallow an object's fault, and the walk then goes on with the next. */
  async run(onFault?: (error: unknown) => void): Promise<void> {
    for (const [address, name] of this.pending) await this.visit(address, name).catch(onFault);
  }

  private async visit(address: number, name: string): Promise<void> {
    const messages = await readHeader(this.file, address);
    const layout = findMessage(messages, MESSAGE.layout);
    if (layout) return void this.tensors.push(await readDataset(this.file, name, messages, layout));
    const members = await readMembers(this.file, messages);
    this.isPartial ||= !members;
    for (const [member, header] of members ?? [])
      if (!this.pending.has(header)) this.pending.set(header, name ? `${name}/${member}` : member);
  }
}
