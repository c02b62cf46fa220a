import { Cursor, Malformed } from '../binary/cursor';
import type { Hdf5File } from './file';
import { findMessage, MESSAGE, type Message } from './headers';

/** A group's members: each one's name, and the address of its header. */
export type Members = Map<string, number>;

/** The addresses that the leaves of a version 1 B-tree hold, each with the key before it. */
export async function readTree(
  file: Hdf5File,
  address: number | undefined,
  keyBytes: number,
  seen = new Set<number | undefined>(),
): Promise<{ key: Buffer; address: number | undefined }[]> {
  if (seen.has(address)) throw new Malformed('a tree holds one of its nodes twice');
  seen.add(address);
  // After the signature: the node's type, level and count, and its two neighbours.
  const prefixBytes = 8 + 2 * file.addressBytes;
  const prefix = await file.at(address, prefixBytes, 'TREE');
  const [, level, count] = [prefix.unsigned(1), prefix.unsigned(1), prefix.unsigned(2)];
  const cursor = await file.at((address ?? 0) + prefixBytes, count * (keyBytes + file.addressBytes));
  const entries = Array.from({ length: count }, () => ({ key: cursor.bytes(keyBytes), address: file.address(cursor) }));
  if (level === 0) return entries;
  const leaves = [];
  for (const entry of entries) leaves.push(await readTree(file, entry.address, keyBytes, seen));
  return leaves.flat();
}

/** The older kind of group: a B-tree of nodes, whose entries have their names in a heap. */
async function readSymbolTable(file: Hdf5File, message: Cursor): Promise<Members> {
  const [tree, heapAt] = [file.address(message), file.address(message)];
  const { addressBytes, lengthBytes } = file;
  const heap = await file.at(heapAt, 8 + 2 * lengthBytes + addressBytes, 'HEAP');
  const [, size] = [heap.bytes(4), heap.unsigned(lengthBytes), heap.bytes(lengthBytes)];
  const names = (await file.at(file.address(heap), size)).bytes(size);

  const members: Members = new Map();
  const entryBytes = lengthBytes + addressBytes + 24;
  for (const { address } of await readTree(file, tree, lengthBytes)) {
    const count = (await file.at(address, 8, 'SNOD')).bytes(4).readUInt16LE(2);
    const node = await file.at((address ?? 0) + 8, count * entryBytes);
    for (let index = 0; index < count; index++) {
      const [nameAt, header] = [node.unsigned(lengthBytes), file.address(node), node.bytes(24)];
      if (nameAt >= names.length) throw new Malformed('a name lies outside its heap');
      // A soft link has no header.
      if (header !== undefined) members.set(names.toString('utf8', nameAt, names.indexOf(0, nameAt)), header);
    }
  }
  return members;
}

/** Nothing for a soft or an external link. */
function readLink(file: Hdf5File, cursor: Cursor): [string, number] | undefined {
  const [, flags] = [cursor.unsigned(1), cursor.unsigned(1)];
  const isHard = !(flags & 8) || cursor.unsigned(1) === 0;
  // The order of creation and the character set, where the flags say so.
  cursor.bytes((flags & 4 ? 8 : 0) + (flags & 16 ? 1 : 0));
  const name = cursor.bytes(cursor.unsigned(2 ** (flags & 3))).toString();
  const address = isHard ? file.address(cursor) : undefined;
  return address === undefined ? undefined : [name, address];
}

/** Nothing for a large group of the newer kind, whose links lie in a fractal heap that is not read. */
export async function readMembers(file: Hdf5File, messages: Message[]): Promise<Members | undefined> {
  const table = findMessage(messages, MESSAGE.symbolTable);
  if (table) return readSymbolTable(file, table);
  const info = findMessage(messages, MESSAGE.linkInfo);
  info?.bytes(info.bytes(2).readUInt8(1) & 1 ? 8 : 0);
  if (info && file.address(info) !== undefined) return undefined;
  const links = messages.filter(({ type }) => type === MESSAGE.link);
  return new Map(links.map(({ body }) => readLink(file, new Cursor(body))).filter((link) => link !== undefined));
}
