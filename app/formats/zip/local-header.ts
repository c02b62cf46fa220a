import type { Source } from '../source';

export const LOCAL_SIGNATURE = Buffer.from('PK\x03\x04', 'latin1');
export const LOCAL_HEADER_BYTES = 30;
const USUAL_NAME_AND_EXTRA = 512;

export interface LocalHeader {
  /** One character per byte, as in `ZipRecord`. */
  name: string;
  method: number;
  extra: Buffer;
  dataOffset: number;
}

/** Torch leaves the CRC and sizes here at 0, so only the directory can say how long a record is. */
export async function readLocalHeader(source: Pick<Source, 'read'>, offset: number): Promise<LocalHeader | undefined> {
  let bytes = await source.read(offset, LOCAL_HEADER_BYTES + USUAL_NAME_AND_EXTRA);
  if (bytes.length < LOCAL_HEADER_BYTES || !bytes.subarray(0, 4).equals(LOCAL_SIGNATURE)) return undefined;
  // 8: compression method; 26: name length; 28: extra field length
  const nameEnd = LOCAL_HEADER_BYTES + bytes.readUInt16LE(26);
  const end = nameEnd + bytes.readUInt16LE(28);
  if (end > bytes.length) bytes = await source.read(offset, end);
  if (nameEnd > bytes.length) return undefined;
  return {
    name: bytes.toString('latin1', LOCAL_HEADER_BYTES, nameEnd),
    method: bytes.readUInt16LE(8),
    extra: bytes.subarray(nameEnd, end),
    dataOffset: offset + end,
  };
}
