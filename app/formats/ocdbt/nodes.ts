import { Decompress } from 'fzstd';
import { Cursor, EndsEarly, Malformed, TooMany } from '../binary/cursor';
import { crc32c } from '../digest/crc';
import { LIMITS } from '../limits';

/** OCDBT is the key-value store in which Orbax keeps its arrays: a manifest, and a B+tree whose leaves place the values. */

export const MANIFEST_MAGIC = 0x0cdb3a2a;
export const NODE_MAGIC = 0x0cdb20de;
const CRC_BYTES = 4;
const FED_BYTES = 256;

/** A node or a value in one of the store's files. */
export interface Extent {
  /** From the store's folder. */
  file: string;
  offset: number;
  length: number;
  /** For a node: what goes before the paths that it gives. Absent for a value. */
  base?: string;
}

/** Fed in small pieces, so that a few bytes cannot grow past the limit unseen. */
function decompress(compressed: Buffer): Buffer {
  const chunks: Buffer[] = [];
  let size = 0;
  const stream = new Decompress((chunk) => void ((size += chunk.length), chunks.push(Buffer.from(chunk))));
  for (let at = 0; at < compressed.length && size <= LIMITS.metadataBytes; at += FED_BYTES) {
    try {
      stream.push(compressed.subarray(at, at + FED_BYTES), at + FED_BYTES >= compressed.length);
    } catch {
      throw new Malformed('it cannot be decompressed');
    }
  }
  if (size > LIMITS.metadataBytes) throw new TooMany('entries');
  return Buffer.concat(chunks);
}

/** A manifest and a node both have a magic number, their length, a version, a compression, a body and a CRC-32C. */
function openBody(bytes: Buffer, magic: number): Cursor {
  const header = new Cursor(bytes);
  if (header.bytes(4).readUInt32BE() !== magic) throw new Malformed('it does not start as it should');
  const length = header.unsigned(8);
  if (length > bytes.length) throw new EndsEarly();
  const end = bytes.length - CRC_BYTES;
  if (length < bytes.length || crc32c(bytes.subarray(0, end)) !== bytes.readUInt32LE(end))
    throw new Malformed('its checksum is wrong');
  const [, isCompressed] = [header.varint(), header.varint() === 1];
  const body = bytes.subarray(header.position, end);
  return new Cursor(isCompressed ? decompress(body) : body);
}

/** Each path is stored as what it shares with the one before, and the rest. */
function readFiles(body: Cursor, inherited: string): Pick<Extent, 'file' | 'base'>[] {
  const count = body.varint();
  const [shared, own, baseLengths] = [[0, ...body.varints(count - 1)], body.varints(count), body.varints(count)];
  let path = '';
  return own.map((length, index) => {
    path = path.slice(0, Math.min(shared[index] ?? 0, 0xffff)) + body.bytes(length).toString('latin1');
    return { file: inherited + path, base: inherited + path.slice(0, baseLengths[index]) };
  });
}

function fileAt(files: ReturnType<typeof readFiles>, id: number | undefined): (typeof files)[number] {
  const file = files[id ?? NaN];
  if (!file) throw new Malformed('it names a file that it does not list');
  return file;
}

/** The columns of files, offsets and lengths that place `count` nodes. */
function readNodeColumns(body: Cursor, files: ReturnType<typeof readFiles>, count: number): Extent[] {
  const [ids, offsets, lengths] = [body.varints(count), body.varints(count), body.varints(count)];
  return ids.map((id, at) => ({ ...fileAt(files, id), offset: offsets[at] ?? 0, length: lengths[at] ?? 0 }));
}

/** The root of the newest version. None for an empty store, or one whose versions have manifests of their own. */
export function readManifest(bytes: Buffer): Extent[] {
  const body = openBody(bytes, MANIFEST_MAGIC);
  // The configuration: an id, the manifest's kind, two size limits, the version tree's arity, and the compression.
  const [, kind] = [body.bytes(16), body.varint(), body.varints(2), body.bytes(1)];
  body.bytes(body.varint() === 1 ? 4 : 0);
  if (kind !== 0) return [];
  const [files, versions] = [readFiles(body, ''), body.varint()];
  // Each version's generation and height.
  body.varints(versions);
  body.bytes(versions);
  return readNodeColumns(body, files, versions)
    .slice(-1)
    .filter(({ length }) => Number.isSafeInteger(length));
}

/** A node's children, or a leaf's values that do not lie in it. */
export function readNode(bytes: Buffer, base: string): Extent[] {
  const body = openBody(bytes, NODE_MAGIC);
  const [height, files, count] = [body.unsigned(1), readFiles(body, base), body.varint()];
  if (count > LIMITS.listedValues) throw new TooMany('entries');
  // The keys: what each shares with the one before, its own length, in an inner node a common prefix, and the bytes.
  const [, keyLengths] = [body.varints(count - 1), body.varints(count), body.varints(height > 0 ? count : 0)];
  body.bytes(keyLengths.reduce((sum, length) => sum + length, 0));
  if (height > 0) return readNodeColumns(body, files, count);

  const [lengths, kinds] = [body.varints(count), body.varints(count)];
  const outside = lengths.filter((_, index) => kinds[index] === 1);
  const [ids, offsets] = [body.varints(outside.length), body.varints(outside.length)];
  return outside.map((length, at) => ({ file: fileAt(files, ids[at]).file, offset: offsets[at] ?? 0, length }));
}
