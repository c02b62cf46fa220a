import { Cursor, Malformed } from '../binary/cursor';
import type { Hdf5File } from './file';

/** The numbers of the header messages that are read. */
export const MESSAGE = {
  dataspace: 0x01,
  linkInfo: 0x02,
  datatype: 0x03,
  link: 0x06,
  layout: 0x08,
  continuation: 0x10,
  symbolTable: 0x11,
} as const;

export interface Message {
  type: number;
  body: Buffer;
}

const SHARED_FLAG = 2;
const CHECKSUM_BYTES = 4;

interface Style {
  /** The fields before a message's body: its type, and what follows its size and flags. */
  typeBytes: number;
  paddingBytes: number;
  /** A continuation block's. Such a block also ends in a checksum. */
  signature: string;
}

/** The first block of an object's header, and how its messages are framed. */
async function openHeader(file: Hdf5File, address: number | undefined = NaN): Promise<[Cursor, Style]> {
  const start = await file.at(address, 6);
  const prefix = start.bytes(6);
  if (prefix.toString('latin1', 0, 4) !== 'OHDR') {
    if (prefix[0] !== 1) throw new Malformed(`there is no object header at byte ${address}`);
    // 8: the size of the block, which starts at 16.
    const size = (await file.at(address + 8, 4)).unsigned(4);
    return [await file.at(address + 16, size), { typeBytes: 2, paddingBytes: 3, signature: '' }];
  }
  // The flags say whether times and attribute limits come before the size, and how wide that is.
  const flags = prefix.readUInt8(5);
  const [sizeAt, width] = [address + 6 + (flags & 0x20 ? 16 : 0) + (flags & 0x10 ? 4 : 0), 2 ** (flags & 3)];
  const size = (await file.at(sizeAt, width)).unsigned(width);
  return [await file.at(sizeAt + width, size), { typeBytes: 1, paddingBytes: flags & 4 ? 2 : 0, signature: 'OCHK' }];
}

/** The messages that say what a group or a dataset is. One that is kept elsewhere, to be shared, is left out. */
export async function readHeader(file: Hdf5File, address: number): Promise<Message[]> {
  const [first, { typeBytes, paddingBytes, signature }] = await openHeader(file, address);
  const [blocks, messages, seen] = [[first], [] as Message[], new Set<number | undefined>()];
  for (const block of blocks) {
    while (block.left >= typeBytes + 3 + paddingBytes) {
      const [type, size, flags] = [block.unsigned(typeBytes), block.unsigned(2), block.unsigned(1)];
      if (paddingBytes + size > block.left) throw new Malformed(`the header at byte ${address} overruns its block`);
      const body = block.bytes(paddingBytes + size).subarray(paddingBytes);
      if (type === MESSAGE.continuation) {
        const cursor = new Cursor(body);
        const [next, length] = [file.address(cursor), cursor.unsigned(file.lengthBytes)];
        if (seen.has(next)) throw new Malformed('a header continues in itself');
        seen.add(next);
        blocks.push(await file.at(next, Math.max(0, length - (signature ? CHECKSUM_BYTES : 0)), signature));
      } else if (type !== 0 && !(flags & SHARED_FLAG)) messages.push({ type, body });
    }
  }
  if (messages.length === 0) throw new Malformed(`the header at byte ${address} is blank`);
  return messages;
}

export function findMessage(messages: Message[], type: number): Cursor | undefined {
  const body = messages.find((message) => message.type === type)?.body;
  return body && new Cursor(body);
}
