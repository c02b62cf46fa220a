import type { Source } from '../../model/files/source';

export const LOCAL_SIGNATURE = Buffer.from('PK\x03\x04', 'latin1');
export const LOCAL_HEADER_BYTES = 30;
/** A local header with its name and extra field usually fits in this. */
export const USUAL_HEADER_BYTES = LOCAL_HEADER_BYTES + 512;

export interface LocalHeader {
  /** One character per byte, as in `ZipRecord`. */
  name: string;
  method: number;
  extra: Buffer;
  dataOffset: number;
}

/** Torch leaves the CRC and sizes here at 0, so only the directory can say how long a record is. */
export async function readLocalHeader(source: Pick<Source, 'read'>, offset: number): Promise<LocalHeader | undefined> {
  const bytes = await source.read(offset, USUAL_HEADER_BYTES);
  const length = lengthOfHeader(bytes);
  return parseLocalHeader(length > bytes.length ? await source.read(offset, length) : bytes, offset);
}

/** 26: name length; 28: extra field length. 0 if the bytes start no header. */
function lengthOfHeader(bytes: Buffer): number {
  const isHeader = bytes.length >= LOCAL_HEADER_BYTES && bytes.readUInt32LE(0) === LOCAL_SIGNATURE.readUInt32LE(0);
  return isHeader ? LOCAL_HEADER_BYTES + bytes.readUInt16LE(26) + bytes.readUInt16LE(28) : 0;
}

/** From the bytes that start at `offset`. */
export function parseLocalHeader(bytes: Buffer, offset: number): LocalHeader | undefined {
  const end = lengthOfHeader(bytes);
  const nameEnd = end && LOCAL_HEADER_BYTES + bytes.readUInt16LE(26);
  if (end === 0 || nameEnd > bytes.length) return undefined;
  return {
    name: bytes.toString('latin1', LOCAL_HEADER_BYTES, nameEnd),
    method: bytes.readUInt16LE(8),
    extra: bytes.subarray(nameEnd, end),
    dataOffset: offset + end,
  };
}

const EMPTY_ZIP_SIGNATURE = 0x06054b50;

export function startsAsZip(head: Buffer): boolean {
  const signature = head.length >= 4 && head.readUInt32LE(0);
  return signature === LOCAL_SIGNATURE.readUInt32LE(0) || signature === EMPTY_ZIP_SIGNATURE;
}
