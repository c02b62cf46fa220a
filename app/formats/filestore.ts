import type { Source } from '../model/files/source';

/** A store for thousands of ranks is a few megabytes. */
const LARGEST_STORE = 2 ** 24;
/** Every store opens by counting its first handle. */
const FIRST_RECORD = Buffer.from('\x09\0\0\0refcount/', 'latin1');

export interface FileStore {
  records: number;
  /** Handles that were opened and never closed. */
  openHandles: number;
  keys: string[];
  /** The offset of a last record that is not all there. */
  cutAt?: number;
}

/** Parses PyTorch's FileStore: a log of records, each a u32 length and a key, then a u32 length and a value. */
export async function readFileStore(source: Source): Promise<FileStore | undefined> {
  if (source.size > LARGEST_STORE || !(await source.read(0, FIRST_RECORD.length)).equals(FIRST_RECORD)) return;
  const log = await source.read(0, source.size);
  const fieldAt = (at: number): Buffer | undefined => {
    const end = at + 4 <= log.length ? at + 4 + log.readUInt32LE(at) : Infinity;
    return end <= log.length ? log.subarray(at + 4, end) : undefined;
  };

  const values = new Map<string, Buffer>();
  let records = 0;
  let at = 0;
  for (; at < log.length; records++) {
    const key = fieldAt(at);
    const value = key && fieldAt(at + 4 + key.length);
    // An empty key is the start of a zero-filled tail.
    if (!key?.length || !value) break;
    const name = key.toString();
    if (name.startsWith('-/')) values.delete(name.slice(1));
    else values.set(name, value);
    at += 8 + key.length + value.length;
  }
  return {
    records,
    openHandles: Number(values.get('refcount/')?.toString()) || 0,
    keys: [...values.keys()].filter((key) => key.startsWith('/')).map((key) => key.slice(1)),
    cutAt: at < log.length ? at : undefined,
  };
}
