import pLimit from 'p-limit';
import { torn, unreadable } from '../formats/finding';
import type { Read, Reader } from '../formats/reader';
import type { Depth } from '../report';
import type { Disk } from '../storage/disk';
import { hasCode, StorageError, unlessStorageError } from '../storage/errors';
import { SHRANK, type ReadControl } from '../storage/file-source';
import { sameStamp, type Stamp } from '../storage/stamp';
import { isWithin } from '../text/paths';

const QUICK_IN_FLIGHT = 64;
const DEEP_IN_FLIGHT = 4;
const CHANGING = { ...torn('It changed while it was being read.'), changing: true };

/** One round of reading. A deep one reads every file again, whatever is remembered of it. */
export interface Pass extends ReadControl {
  depth: Depth;
  onFile?: () => void;
}

export interface Inspected<Data> extends Read<Data> {
  /** Of the content. Absent if not even that could be read. */
  stamp?: Stamp;
  /** Why it could not be read. */
  error?: StorageError;
}

interface Remembered {
  key: string;
  result: Inspected<unknown>;
  /** The deep pass that gave it. */
  deep?: Pass;
}

/** Reads files, and remembers what it found for as long as they do not change. */
export class Inspector {
  private readonly remembered = new Map<string, Remembered>();
  private readonly limits = { quick: pLimit(QUICK_IN_FLIGHT), deep: pLimit(DEEP_IN_FLIGHT) };

  constructor(readonly disk: Disk) {}

  /** `current` is the file's stamp, if it has just been taken. */
  read<Data>(path: string, reader: Reader<Data>, pass: Pass, current?: Stamp): Promise<Inspected<Data>> {
    return this.limits[pass.depth](async () => {
      pass.signal?.throwIfAborted();
      const earlier = this.remembered.get(path);
      if (earlier?.key === reader.key && (pass.depth === 'quick' || earlier.deep === pass)) {
        const stamp = current ?? (await this.disk.stampOfTarget(path).catch(unlessStorageError));
        if (stamp && sameStamp(stamp, earlier.result.stamp)) return earlier.result as Inspected<Data>;
      }
      const result = await this.readAfresh(path, reader, pass, current);
      this.remember(path, { key: reader.key, result, deep: pass.depth === 'deep' ? pass : undefined });
      pass.onFile?.();
      return result;
    });
  }

  /** Keeps what is known of a file or folder that we have renamed. */
  follow(from: string, to: string, isFolder: boolean): void {
    const paths = isFolder ? [...this.remembered.keys()].filter((path) => isWithin(path, from)) : [from];
    for (const path of paths) {
      const entry = this.remembered.get(path);
      this.remembered.delete(path);
      if (entry) this.remembered.set(to + path.slice(from.length), entry);
    }
  }

  forgetErrors(): void {
    for (const [path, { result }] of this.remembered) if (result.error) this.remembered.delete(path);
  }

  private remember(path: string, entry: Remembered): void {
    const { result, deep, key } = entry;
    const now = this.remembered.get(path);
    const outranked = !deep && now?.deep && now.key === key && sameStamp(now.result.stamp, result.stamp);
    if (outranked) return;
    // An error deep inside a file must outlast its pass, or the next quick look would call the file healthy.
    if (result.finding === CHANGING || (result.error && !deep)) this.remembered.delete(path);
    else this.remembered.set(path, entry);
  }

  private async readAfresh<Data>(
    path: string,
    reader: Reader<Data>,
    pass: Pass,
    known?: Stamp,
  ): Promise<Inspected<Data>> {
    let stamp = known;
    try {
      const read = await this.disk.withFile(path, pass, (source, opened) => {
        stamp = opened;
        return reader.read(source, pass.depth);
      });
      const isDamaged = read.finding?.verdict === 'torn' || read.finding?.verdict === 'corrupt';
      const after = isDamaged || pass.depth === 'deep' ? await this.disk.stampOfTarget(path) : stamp;
      return sameStamp(stamp, after) || !read.finding ? { ...read, stamp } : { finding: CHANGING, stamp: after };
    } catch (error) {
      if (hasCode(error, SHRANK)) return { finding: CHANGING, stamp };
      if (!(error instanceof StorageError)) throw error;
      if (error.code !== 'ETIMEDOUT') stamp ??= await this.disk.stampOfTarget(path).catch(unlessStorageError);
      return { finding: unreadable(`Could not be read: ${error.message}.`), stamp, error };
    }
  }
}
