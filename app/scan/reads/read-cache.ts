import { HashingSource } from '../../formats/digest/hashing-source';
import type { NameClaim } from '../../formats/format';
import type { Read, Reader } from '../../formats/reader';
import type { FormatRegistry } from '../../formats/registry';
import { searchValues } from '../../formats/tensors/values';
import type { FrameworkRegistry } from '../../layout/registry';
import type { AuxiliaryVerdict, Leftover } from '../../model/artifact';
import { isWithin, parentPath } from '../../model/files/paths';
import type { Source } from '../../model/files/source';
import { sameStamp, type Stamp } from '../../model/files/stamp';
import { isDamaged, torn, unreadable } from '../../model/finding';
import type { Depth } from '../../model/report';
import type { Disk } from '../../storage/disk';
import { hasCode, StorageError, unlessStorageError } from '../../storage/errors';
import { SHRANK } from '../../storage/io/file-source';
import { scaledToThreads } from '../../storage/io/io-threads';
import { ON_TAPE } from '../../storage/tape';
import { holdAgainst, RecordedHashes } from '../../sums/recorded';
import { DeepVerdicts } from '../deep/deep-verdicts';
import { BATCH_FILES, CheckBatcher } from './check-batcher';
import type { FileResult, ReadPass } from './file-result';
import type { CheckRequest } from './check-batch';
import { ReadQueue } from './read-queue';
import type { WorkerPool } from './worker-pool';

const QUICK_IN_FLIGHT = scaledToThreads(128);
const DEEP_IN_FLIGHT = 4;
const CHANGING = { ...torn('It changed while it was being read.'), changing: true };

/** A file of a run, with the reader that its name calls for. */
export interface RunFile {
  path: string;
  name: string;
  reader: Reader<AuxiliaryVerdict>;
  leftover: Leftover | undefined;
  /** If it is a link to the file. */
  link: Stamp | undefined;
}

/** Reads files, and remembers each result for as long as its file does not change. */
export class ReadCache {
  readonly verdicts: DeepVerdicts;
  private readonly batcher?: CheckBatcher;
  private readonly results = new Map<string, FileResult<unknown>>();
  private readonly recorded = new WeakMap<ReadPass, RecordedHashes>();
  private readonly queues: Record<Depth, ReadQueue>;

  /** `jobs` is how many files may be read at once. */
  constructor(
    readonly disk: Disk,
    readonly frameworks: FrameworkRegistry,
    workers: WorkerPool,
    jobs?: number,
  ) {
    this.verdicts = new DeepVerdicts(disk);
    // A worker's reads do not pass through the queues, so they would escape the cap.
    if (jobs === undefined) this.batcher = new CheckBatcher(workers);
    this.queues = {
      quick: new ReadQueue(jobs ?? QUICK_IN_FLIGHT),
      deep: new ReadQueue(Math.min(jobs ?? Infinity, DEEP_IN_FLIGHT)),
    };
  }

  /** `current` is the file's stamp, if it has just been taken. */
  async read<Data>(path: string, reader: Reader<Data>, given: ReadPass, current?: Stamp): Promise<FileResult<Data>> {
    const pass: ReadPass = given.only?.has(path) === false ? { ...given, depth: 'quick' } : given;
    const folder = parentPath(path);
    const isForWorker = this.mayUseWorkers(folder, pass) && this.isFirstCheck(path, reader);
    const [checked] = isForWorker ? await this.checkInWorker(folder, [{ path, reader }], pass) : [];
    const result = checked ?? (await this.readInQueue(path, reader, pass, current));
    return pass.amend?.(path, result) ?? result;
  }

  /** The quick check of many files of one folder. It costs less than `read`, since a worker's batch needs one promise. */
  async readAll(
    folder: string,
    files: RunFile[],
    pass: ReadPass,
    onRead: (file: RunFile, result: FileResult<AuxiliaryVerdict>) => void,
  ): Promise<void> {
    const mayUseWorkers = this.mayUseWorkers(folder, pass);
    const batches: RunFile[][] = [];
    const reads: Promise<unknown>[] = [];
    const readAlone = (file: RunFile): Promise<void> =>
      this.readInQueue(file.path, file.reader, pass).then((result) => onRead(file, result));
    for (const file of files) {
      const batch = batches.at(-1);
      if (!mayUseWorkers || !this.isFirstCheck(file.path, file.reader)) reads.push(readAlone(file));
      else if (batch && batch.length < BATCH_FILES) batch.push(file);
      else batches.push([file]);
    }
    const readTogether = async (batch: RunFile[]): Promise<void> => {
      const results = await this.checkInWorker(folder, batch, pass);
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
    const paths = isFolder ? [...this.results.keys()].filter((path) => isWithin(path, from)) : [from];
    for (const path of paths) {
      const result = this.results.get(path);
      this.results.delete(path);
      if (result) this.results.set(to + path.slice(from.length), result);
    }
  }

  forgetErrors(): void {
    for (const [path, { error }] of this.results) if (error) this.results.delete(path);
  }

  private mayUseWorkers(folder: string, { depth }: ReadPass): boolean {
    return this.batcher !== undefined && depth === 'quick' && this.disk.isLocalFolder(folder);
  }

  private isFirstCheck(path: string, { claim }: Reader<unknown>): boolean {
    return claim !== undefined && !this.results.has(path);
  }

  /** Nothing in the place of each file that is left to the main thread. */
  private async checkInWorker(
    folder: string,
    files: { path: string; reader: Reader<unknown> }[],
    pass: ReadPass,
  ): Promise<(FileResult | undefined)[]> {
    const { disk, verdicts } = this;
    const requests = files.map(({ path, reader }): CheckRequest => [disk.absolute(path), reader.claim as NameClaim]);
    const [results = []] = await Promise.all([this.batcher?.check(requests, pass.urgent), verdicts.load(folder)]);
    files.forEach(({ path }, index) => {
      const result = results[index];
      if (!result) return;
      result.finding = verdicts.reconcile(path, result, 'quick');
      if (verdicts.isInDoubt(path, result)) return void (results[index] = undefined);
      if (!pass.isLastLook) this.remember(path, result);
      pass.onFile?.();
    });
    return results;
  }

  private readInQueue<Data>(
    path: string,
    reader: Reader<Data>,
    pass: ReadPass,
    current?: Stamp,
  ): Promise<FileResult<Data>> {
    return this.queues[pass.depth].add(async () => {
      pass.signal?.throwIfAborted();
      const earlier = this.results.get(path);
      if (earlier?.reader === reader.key && (pass.depth === 'quick' || earlier.deep === pass)) {
        const stamp = current ?? (await this.disk.stampOfTarget(path).catch(unlessStorageError));
        if (stamp && sameStamp(stamp, earlier.stamp)) return earlier as FileResult<Data>;
      }
      let result = await this.readAfresh(path, reader, pass, current);
      // A handle that has gone stale is mended only by opening the file again.
      if (hasCode(result.error, 'ESTALE')) result = await this.readAfresh(path, reader, pass, current);
      if (pass.depth === 'deep' && result.error) result.isOutage = await this.isOutOfReach(path, result.error);
      if (pass.depth === 'deep') result.deep = pass;
      else if (this.verdicts.isInDoubt(path, result)) {
        result = await this.readAfresh(path, reader, { depth: 'deep', signal: pass.signal }, current);
        await this.verdicts.save();
      }
      if (!pass.isLastLook) this.remember(path, result);
      pass.onFile?.();
      return result;
    }, pass.urgent);
  }

  /** Whether not even the start of a file can be read. The fault is then the storage's, and may pass. */
  private async isOutOfReach(path: string, error: StorageError): Promise<boolean> {
    if (error.code === 'ETIMEDOUT') return false;
    return (await this.disk.readStart(path, 1).catch(unlessStorageError)) === undefined;
  }

  private remember(path: string, result: FileResult<unknown>): void {
    const now = this.results.get(path);
    const isOutranked = !result.deep && now?.deep && now.reader === result.reader && sameStamp(now.stamp, result.stamp);
    if (isOutranked) return;
    // An error deep inside a file must outlast its pass, or the next quick look would call the file healthy.
    if (result.finding === CHANGING || (result.error && (!result.deep || result.isOutage))) this.results.delete(path);
    else this.results.set(path, result);
  }

  /** The deep check of one file: by its format, and in the same reading against any hash that is on record for it. */
  private async readThrough<Data>(
    { path, source, stamp }: { path: string; source: Source; stamp: Stamp },
    reader: Reader<Data>,
    pass: ReadPass,
  ): Promise<Read<Data>> {
    const { disk, frameworks } = this;
    const { formats } = frameworks;
    const check = (bytes: Source): Promise<Read<Data>> =>
      pass.values ? readWithValues(bytes, reader, formats) : reader.read(bytes, 'deep', formats);
    const recorded = this.recorded.get(pass) ?? new RecordedHashes(disk, frameworks, !pass.ignoresSums);
    this.recorded.set(pass, recorded);
    const expected = await recorded.of(path);
    if (!expected && !pass.onHash) return check(source);
    const hashing = new HashingSource(source);
    try {
      const read = await check(hashing);
      if (read.finding?.verdict !== 'whole') return read;
      const hex = await hashing.finish();
      pass.onHash?.(path, { hex, stamp });
      return expected ? { ...read, finding: holdAgainst(read.finding, { disk, path, stamp, hex }, expected) } : read;
    } finally {
      await hashing.close();
    }
  }

  private async readAfresh<Data>(
    path: string,
    reader: Reader<Data>,
    pass: ReadPass,
    known?: Stamp,
  ): Promise<FileResult<Data>> {
    const { disk, verdicts } = this;
    const { formats } = this.frameworks;
    const { depth, signal, onBytes } = pass;
    const brief = depth === 'quick';
    const result: FileResult<Data> = { reader: reader.key, stamp: known };
    try {
      const control = { signal, onBytes, brief, ends: brief && reader.claim !== undefined };
      const read = await disk.withFile(path, control, (source, stamp, changed) => {
        Object.assign(result, { stamp, changed });
        return brief ? reader.read(source, depth, formats) : this.readThrough({ path, source, stamp }, reader, pass);
      });
      if (!read.finding) return Object.assign(result, read);
      const after = isDamaged(read.finding) || !brief ? await disk.stampOfTarget(path) : result.stamp;
      if (!sameStamp(result.stamp, after)) return { ...result, finding: CHANGING, stamp: after };
      await verdicts.load(parentPath(path));
      result.finding = verdicts.reconcile(path, Object.assign(result, read), depth);
      return result;
    } catch (error) {
      // A job has renamed or removed it since its folder was listed.
      if (hasCode(error, SHRANK) || (known && hasCode(error, 'ENOENT'))) return { ...result, finding: CHANGING };
      if (!(error instanceof StorageError)) throw error;
      if (!brief && error.code !== ON_TAPE) await verdicts.forgetIfWhole(path);
      // A second reading that fails does not clear a file that the first found bad.
      const knownBad = await verdicts.damageOf(path, result);
      if (knownBad) return { ...result, finding: knownBad };
      if (error.code !== 'ETIMEDOUT') result.stamp ??= await disk.stampOfTarget(path).catch(unlessStorageError);
      const finding =
        error.code === ON_TAPE
          ? { ...unreadable(`Not checked: ${error.message}.`), onTape: true }
          : unreadable(`Could not be read: ${error.message}.`);
      return { ...result, finding, error };
    }
  }
}

async function readWithValues<Data>(
  source: Source,
  reader: Reader<Data>,
  formats: FormatRegistry,
): Promise<Read<Data>> {
  const read = await reader.read(source, 'deep', formats);
  if (read.finding?.verdict !== 'whole') return read;
  const values = await (reader.searchValues?.(source) ?? searchValues(source, formats.named(read.finding.format)));
  return { ...read, finding: { ...read.finding, values } };
}
