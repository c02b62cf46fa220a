import { searchValues } from '../formats/anatomy/values';
import { isDamaged, torn, unreadable, type Finding } from '../formats/finding';
import type { Read, Reader } from '../formats/reader';
import type { Source } from '../formats/source';
import type { Depth } from '../report';
import type { Disk } from '../storage/disk';
import { hasCode, StorageError, unlessStorageError } from '../storage/errors';
import { SHRANK, type ReadControl } from '../storage/file-source';
import { sameStamp, type Stamp } from '../storage/stamp';
import { isWithin } from '../text/paths';
import { DeepVerdicts } from './deep-verdicts';
import { Offloader } from './offloader';
import { Turns } from './turns';

const QUICK_IN_FLIGHT = 128;
const DEEP_IN_FLIGHT = 4;
const CHANGING = { ...torn('It changed while it was being read.'), changing: true };

/** One round of reading. A deep one reads every file again, whatever is remembered of it. */
export interface Pass extends ReadControl {
  depth: Depth;
  /** A deep pass also looks for NaN. */
  values?: boolean;
  /** It goes before the reads that are waiting. */
  urgent?: boolean;
  /** A deep pass reads only these files through. The others get the quick check. */
  only?: ReadonlySet<string>;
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
  readonly verdicts: DeepVerdicts;
  readonly offloader?: Offloader;
  private readonly remembered = new Map<string, Remembered>();
  private readonly turns: Record<Depth, Turns>;

  /** `jobs` is how many files may be read at once. */
  constructor(
    readonly disk: Disk,
    jobs?: number,
  ) {
    this.verdicts = new DeepVerdicts(disk);
    // Its workers take no turns.
    if (jobs === undefined) this.offloader = new Offloader();
    this.turns = {
      quick: new Turns(jobs ?? QUICK_IN_FLIGHT),
      deep: new Turns(Math.min(jobs ?? Infinity, DEEP_IN_FLIGHT)),
    };
  }

  /** `current` is the file's stamp, if it has just been taken. */
  read<Data>(path: string, reader: Reader<Data>, given: Pass, current?: Stamp): Promise<Inspected<Data>> {
    const pass: Pass = given.only?.has(path) === false ? { ...given, depth: 'quick' } : given;
    const { claim } = reader;
    if (!this.offloader || !claim || pass.depth === 'deep' || this.remembered.has(path) || !this.disk.isNear(path)) {
      return this.readInTurn(path, reader, pass, current);
    }
    return this.offloader.check([this.disk.absolute(path), claim], pass.urgent).then(async (checked) => {
      if (!checked) return this.readInTurn(path, reader, pass, current);
      const { stamp, changed, finding: found } = checked;
      const after = isDamaged(found) ? await this.disk.stampOfTarget(path).catch(unlessStorageError) : stamp;
      if (!sameStamp(stamp, after)) return this.readInTurn(path, reader, pass, current);
      const finding = await this.verdicts.reconcile(path, { reader: reader.key, stamp, changed }, found, 'quick');
      const result = { finding, stamp };
      this.remember(path, { key: reader.key, result, deep: undefined });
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

  deepResultOf(path: string): Inspected<unknown> | undefined {
    const entry = this.remembered.get(path);
    return entry?.deep && entry.result;
  }

  /** Puts another machine's verdict in the place of one that the quick check has passed. */
  overrule(path: string, finding: Finding, isSameFile: (stamp: Stamp | undefined) => boolean): void {
    const entry = this.remembered.get(path);
    const own = entry?.result.finding;
    const isOpen =
      own?.verdict === 'whole' || (own !== undefined && 'verified' in own && finding.verdict !== 'unreadable');
    if (entry && isOpen && isSameFile(entry.result.stamp)) entry.result = { ...entry.result, finding };
  }

  forgetErrors(): void {
    for (const [path, { result }] of this.remembered) if (result.error) this.remembered.delete(path);
  }

  private readInTurn<Data>(path: string, reader: Reader<Data>, pass: Pass, current?: Stamp): Promise<Inspected<Data>> {
    return this.turns[pass.depth].take(async () => {
      pass.signal?.throwIfAborted();
      const earlier = this.remembered.get(path);
      if (earlier?.key === reader.key && (pass.depth === 'quick' || earlier.deep === pass)) {
        const stamp = current ?? (await this.disk.stampOfTarget(path).catch(unlessStorageError));
        if (stamp && sameStamp(stamp, earlier.result.stamp)) return earlier.result as Inspected<Data>;
      }
      let result = await this.readAfresh(path, reader, pass, current);
      // A handle that has gone stale is mended only by opening the file again.
      if (hasCode(result.error, 'ESTALE')) result = await this.readAfresh(path, reader, pass, current);
      this.remember(path, { key: reader.key, result, deep: pass.depth === 'deep' ? pass : undefined });
      pass.onFile?.();
      return result;
    }, pass.urgent);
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
    const { depth } = pass;
    let [stamp, changed] = [known, 0];
    try {
      const read = await this.disk.withFile(
        path,
        { signal: pass.signal, onBytes: pass.onBytes, brief: depth === 'quick' },
        (source, opened, time) => {
          [stamp, changed] = [opened, time];
          return depth === 'deep' && pass.values ? readWithValues(source, reader) : reader.read(source, depth);
        },
      );
      if (!read.finding || !stamp) return { ...read, stamp };
      const after = isDamaged(read.finding) || depth === 'deep' ? await this.disk.stampOfTarget(path) : stamp;
      if (!sameStamp(stamp, after)) return { finding: CHANGING, stamp: after };
      const finding = await this.verdicts.reconcile(path, { reader: reader.key, stamp, changed }, read.finding, depth);
      return { ...read, stamp, finding };
    } catch (error) {
      // A job has renamed or removed it since its folder was listed.
      if (hasCode(error, SHRANK) || (known && hasCode(error, 'ENOENT'))) return { finding: CHANGING, stamp };
      if (!(error instanceof StorageError)) throw error;
      if (depth === 'deep') await this.verdicts.forget(path);
      if (error.code !== 'ETIMEDOUT') stamp ??= await this.disk.stampOfTarget(path).catch(unlessStorageError);
      return { finding: unreadable(`Could not be read: ${error.message}.`), stamp, error };
    }
  }
}

async function readWithValues<Data>(source: Source, reader: Reader<Data>): Promise<Read<Data>> {
  const read = await reader.read(source, 'deep');
  if (read.finding?.verdict !== 'whole') return read;
  const isTensorFile = ['torch', 'torch-legacy', 'safetensors'].includes(read.finding.format);
  const values = await (reader.searchValues?.(source) ?? (isTensorFile ? searchValues(source) : undefined));
  return { ...read, finding: { ...read.finding, values } };
}
