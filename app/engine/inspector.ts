import { searchValues } from '../formats/anatomy/values';
import type { NameClaim } from '../formats/check';
import { isDamaged, torn, unreadable, type Finding } from '../formats/finding';
import type { Read, Reader } from '../formats/reader';
import type { Source } from '../formats/source';
import type { Depth } from '../report';
import type { CheckRequest } from '../storage/check-batch';
import type { Disk } from '../storage/disk';
import { hasCode, StorageError, unlessStorageError } from '../storage/errors';
import { SHRANK, type ReadControl } from '../storage/file-source';
import { scaledToThreads } from '../storage/io-threads';
import { sameStamp, type Stamp } from '../storage/stamp';
import { ON_TAPE } from '../storage/tape';
import { isWithin, parentPath } from '../text/paths';
import { DeepVerdicts } from './deep-verdicts';
import { BATCH_FILES, Offloader } from './offloader';
import { Turns } from './turns';

const QUICK_IN_FLIGHT = scaledToThreads(128);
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

export interface Wanted<Data> {
  path: string;
  reader: Reader<Data>;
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
  async read<Data>(path: string, reader: Reader<Data>, given: Pass, current?: Stamp): Promise<Inspected<Data>> {
    const pass: Pass = given.only?.has(path) === false ? { ...given, depth: 'quick' } : given;
    const file = { path, reader };
    const folder = parentPath(path);
    const isOffloaded = this.mayOffload(folder, pass) && this.isFirstCheck(file);
    const [result] = isOffloaded ? await this.offload(folder, [file], pass) : [];
    return result ?? this.readInTurn(path, reader, pass, current);
  }

  /** The quick check of many files of one folder, in their order. Those that go to a worker need no promise each. */
  async readAll<Data, File extends Wanted<Data>>(
    folder: string,
    files: (File & Wanted<Data>)[],
    pass: Pass,
    onRead: (file: File, result: Inspected<Data>) => void,
  ): Promise<void> {
    const mayOffload = this.mayOffload(folder, pass);
    const batches: File[][] = [];
    const reads: Promise<unknown>[] = [];
    const readAlone = (file: File): Promise<void> =>
      this.readInTurn(file.path, file.reader, pass).then((result) => onRead(file, result));
    for (const file of files) {
      const batch = batches.at(-1);
      if (!mayOffload || !this.isFirstCheck(file)) reads.push(readAlone(file));
      else if (batch && batch.length < BATCH_FILES) batch.push(file);
      else batches.push([file]);
    }
    const readTogether = async (batch: File[]): Promise<void> => {
      const results = await this.offload(folder, batch, pass);
      const left = batch.filter((file, index) => {
        const result = results[index];
        if (result) onRead(file, result);
        return !result;
      });
      if (left.length > 0) await Promise.all(left.map(readAlone));
    };
    await Promise.all([...reads, ...batches.map(readTogether)]);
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

  private mayOffload(folder: string, { depth }: Pass): boolean {
    return this.offloader !== undefined && depth === 'quick' && this.disk.isNearFolder(folder);
  }

  private isFirstCheck({ path, reader }: Wanted<unknown>): boolean {
    return reader.claim !== undefined && !this.remembered.has(path);
  }

  /** Nothing in the place of each file that is left to the main thread. */
  private async offload(
    folder: string,
    files: Wanted<unknown>[],
    pass: Pass,
  ): Promise<(Inspected<never> | undefined)[]> {
    const { disk, verdicts } = this;
    const requests = files.map(({ path, reader }): CheckRequest => [disk.absolute(path), reader.claim as NameClaim]);
    const [answers] = await Promise.all([this.offloader?.check(requests, pass.urgent), verdicts.load(folder)]);
    return files.map(({ path, reader: { key } }, index) => {
      const checked = answers?.[index];
      if (!checked) return undefined;
      const { stamp, changed, finding: found } = checked;
      const finding = verdicts.reconcile(path, { reader: key, stamp, changed }, found, 'quick');
      const result = { finding, stamp };
      this.remember(path, { key, result, deep: undefined });
      pass.onFile?.();
      return result;
    });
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
    const brief = depth === 'quick';
    let [stamp, changed] = [known, 0];
    try {
      const read = await this.disk.withFile(
        path,
        { signal: pass.signal, onBytes: pass.onBytes, brief, ends: brief && reader.claim !== undefined },
        (source, opened, time) => {
          [stamp, changed] = [opened, time];
          return depth === 'deep' && pass.values ? readWithValues(source, reader) : reader.read(source, depth);
        },
      );
      if (!read.finding || !stamp) return { ...read, stamp };
      const after = isDamaged(read.finding) || depth === 'deep' ? await this.disk.stampOfTarget(path) : stamp;
      if (!sameStamp(stamp, after)) return { finding: CHANGING, stamp: after };
      await this.verdicts.load(parentPath(path));
      const finding = this.verdicts.reconcile(path, { reader: reader.key, stamp, changed }, read.finding, depth);
      return { finding, stamp, data: read.data };
    } catch (error) {
      // A job has renamed or removed it since its folder was listed.
      if (hasCode(error, SHRANK) || (known && hasCode(error, 'ENOENT'))) return { finding: CHANGING, stamp };
      if (!(error instanceof StorageError)) throw error;
      if (depth === 'deep' && error.code !== ON_TAPE) await this.verdicts.forgetIfWhole(path);
      // A second reading that fails does not clear a file that the first found bad.
      const knownBad =
        stamp && changed > 0 && (await this.verdicts.damageOf(path, { reader: reader.key, stamp, changed }));
      if (knownBad) return { finding: knownBad, stamp };
      if (error.code !== 'ETIMEDOUT') stamp ??= await this.disk.stampOfTarget(path).catch(unlessStorageError);
      const finding =
        error.code === ON_TAPE
          ? { ...unreadable(`Not checked: ${error.message}.`), onTape: true }
          : unreadable(`Could not be read: ${error.message}.`);
      return { finding, stamp, error };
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
