import { sumOf } from '../../model/collections';
import type { Digester, Source } from '../../model/files/source';
import { StorageError } from '../errors';
import type { Arena } from './arena';
import type { OpenFile } from './open-file';

const PAGE_BYTES = 4096;
export const MOST_READ_AHEAD_BYTES = 2 ** 18;
const FORGETTING = 0.9;

/** How much of a file's head and tail to fetch at once. */
export interface ReadAhead {
  head: number;
  tail: number;
}

/** On a local disk a read costs by the byte, not by the request. */
export const LOCAL_READ_AHEAD: ReadAhead = { head: PAGE_BYTES, tail: PAGE_BYTES };

/** On a mount both requests and bytes cost, so the read-ahead follows what earlier files have needed. */
export class LearnedReadAhead implements ReadAhead {
  head = 2 ** 15;
  tail = 2 ** 15;

  learn({ head, tail }: ReadAhead): void {
    this.head = nextReadAhead(this.head, head);
    this.tail = nextReadAhead(this.tail, tail);
  }
}

function nextReadAhead(now: number, needed: number): number {
  return Math.min(MOST_READ_AHEAD_BYTES, Math.max(PAGE_BYTES, Math.ceil(1.03 * needed), Math.floor(FORGETTING * now)));
}

export interface ReadControl {
  signal?: AbortSignal;
  /** Only a few small reads will be made. */
  brief?: boolean;
  /** Among them will be both ends of the file, and nothing that is read will be kept. */
  ends?: boolean;
  /** Told of the bytes that pass through `fill`. */
  onBytes?: (bytes: number) => void;
}

export const SHRANK = 'ESHRANK';

/** Bytes, or the promise of them where the storage has kept us waiting. */
type Loading = Buffer | Promise<Buffer>;

/** A file whose head and tail are each read once: for most checkpoints that is the whole quick check. */
export class FileSource implements Source {
  /** The longest reads that began in its first page, and that ended in its last. */
  readonly needed = { head: 0, tail: 0 };
  readonly digest: Source['digest'];
  private readonly headEnd: number;
  private readonly tailStart: number;
  private head?: Loading;
  private tail?: Loading;

  constructor(
    readonly size: number,
    private readonly file: Pick<OpenFile, 'readAt' | 'digest'>,
    private readonly control: ReadControl,
    readAhead: ReadAhead,
    readonly digester?: Digester,
  ) {
    this.headEnd = size <= readAhead.head + readAhead.tail ? size : readAhead.head;
    this.tailStart = Math.max(this.headEnd, size - readAhead.tail);
    const { digest } = file;
    this.digest =
      digest &&
      (async (pieces) => {
        control.signal?.throwIfAborted();
        const digests = await digest(pieces);
        if (digests) control.onBytes?.(sumOf(pieces, ({ length }) => length));
        return digests;
      });
  }

  /**
   * Asks for both at once, and returns nothing if they have come without a wait. No other read uses the arena, since a
   * stream that has been dropped may leave one under way.
   */
  loadEnds(arena: Arena): Promise<unknown> | undefined {
    const head = this.size > 0 ? this.loadHead(arena) : undefined;
    const tail = this.tailStart < this.size ? this.loadTail(arena) : undefined;
    return head instanceof Promise || tail instanceof Promise ? Promise.all([head, tail]) : undefined;
  }

  peek(offset: number, length: number): Buffer | undefined {
    const end = Math.min(offset + length, this.size);
    if (end <= offset) return Buffer.alloc(0);
    if (offset < PAGE_BYTES) this.needed.head = Math.max(this.needed.head, end);
    if (end > this.size - PAGE_BYTES) this.needed.tail = Math.max(this.needed.tail, this.size - offset);

    const { head, tail, tailStart } = this;
    if (end <= this.headEnd) return head instanceof Promise ? undefined : head?.subarray(offset, end);
    return offset < tailStart || tail instanceof Promise
      ? undefined
      : tail?.subarray(offset - tailStart, end - tailStart);
  }

  async read(offset: number, length: number): Promise<Buffer> {
    const known = this.peek(offset, length);
    if (known) return known;
    const end = Math.min(offset + length, this.size);
    if (end <= this.headEnd) return (await this.loadHead()).subarray(offset, end);
    if (offset < this.tailStart) return this.load(offset, end);
    return (await this.loadTail()).subarray(offset - this.tailStart, end - this.tailStart);
  }

  async fill(target: Buffer, offset: number): Promise<void> {
    await this.readExactly(target, offset);
    this.control.onBytes?.(target.length);
  }

  private loadHead(arena?: Arena): Loading {
    return (this.head ??= whenLoaded(this.load(0, this.headEnd, arena), (bytes) => (this.head = bytes)));
  }

  private loadTail(arena?: Arena): Loading {
    return (this.tail ??= whenLoaded(this.load(this.tailStart, this.size, arena), (bytes) => (this.tail = bytes)));
  }

  /**
   * Returns a rejected promise instead of throwing, or a read of the other end could fail with nobody to hear of it.
   */
  private load(start: number, end: number, arena?: Arena): Loading {
    const bytes = arena?.allocate(end - start) ?? Buffer.allocUnsafe(end - start);
    const finish = (done: number): Loading =>
      done === bytes.length ? bytes : this.readExactly(bytes.subarray(done), start + done).then(() => bytes);
    try {
      this.control.signal?.throwIfAborted();
      const count = this.file.readAt(bytes, start);
      return typeof count === 'number' ? finish(count) : count.then(finish);
    } catch (error) {
      return Promise.reject(error as Error);
    }
  }

  private async readExactly(target: Buffer, offset: number): Promise<void> {
    for (let done = 0; done < target.length;) {
      this.control.signal?.throwIfAborted();
      const count = await this.file.readAt(target.subarray(done), offset + done);
      if (count === 0) throw new StorageError(SHRANK, 'it shrank while it was being read');
      done += count;
    }
  }
}

function whenLoaded(loading: Loading, keep: (bytes: Buffer) => Buffer): Loading {
  return loading instanceof Promise ? loading.then(keep) : loading;
}
