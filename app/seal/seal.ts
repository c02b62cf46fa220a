import { posix } from 'node:path';
import { contentStampOf, type Checkpoint } from '../model/artifact';
import { allOf, groupBy, sumOf } from '../model/collections';
import { Failure, isAbort, Refusal } from '../model/failure';
import { childPath, compareNames, isOutside } from '../model/files/paths';
import { sameStamp, type Stamp } from '../model/files/stamp';
import { SUMS_FILE, type Sealed } from '../model/results/sums';
import { explainRefusal } from '../repair/outcome';
import { editSums, type SumsEdit } from '../repair/sums-writer';
import { chooseHolder } from '../repair/trash/trash';
import { checkDeeply, type DeepControl } from '../scan/deep/deep-check';
import type { Folder, Scanner } from '../scan/scanner';
import { isTrusted, mainsOf } from '../series/entries';
import type { Changes } from '../storage/changes';
import type { Disk } from '../storage/disk';
import { StorageError, unlessStorageError } from '../storage/errors';
import { lineOf, pathOfSum, type SumsFile, type SumsLine } from '../sums/sums-file';
import { hashFiles, type FileHash } from './hash-files';

export interface SealOptions {
  /** Takes the new sum of a file that has changed. */
  acceptChanges: boolean;
  /** Drops the sum of a file that has gone. */
  dropAbsent: boolean;
  /** Whether a folder's sums may lie above the opened folder, as a trash may. */
  mayWriteAbove: boolean;
}

const RUN_CONFIG = /^(.*[._-])?(config|cfg|hparams|args|opts?|options|settings)\.(json|ya?ml|toml|gin|py|txt)$/i;

type Hashes = Map<string, FileHash | StorageError>;

/** A save, with each of its files by path. */
interface SaveFiles {
  path: string;
  files: Map<string, Stamp>;
  /** Why it cannot be sealed. */
  flaw?: string;
}

function filesOf(path: string, checkpoint: Checkpoint | undefined): [string, Stamp][] {
  const stamp = checkpoint && contentStampOf(checkpoint);
  if (!checkpoint?.folder) return stamp ? [[path, stamp]] : [];
  // Leftovers inside a save are for a fix to remove.
  const litter = new Set(checkpoint.folder.parts.flatMap(({ name, status }) => (status === 'orphaned' ? name : [])));
  return [...(checkpoint.folder.files ?? [])].flatMap(([name, { content }]): [string, Stamp][] =>
    content.kind === 'file' && !litter.has(name) ? [[posix.join(path, name), content]] : [],
  );
}

function listSaves(scanner: Scanner, { path: folder, triage }: Folder): SaveFiles[] {
  const reasons = new Map(triage.report.items.map(({ path, reason }) => [path, reason]));
  return triage.judgement.saves.flatMap((save) => {
    const mains = mainsOf(save).map((entry) => ({ entry, path: scanner.pathOf(folder, entry.name) }));
    const failed = mains.find(({ entry }) => entry.status !== 'healthy' || !isTrusted(entry));
    const path = (failed ?? mains[0])?.path;
    if (path === undefined) return [];
    const files = new Map(allOf(mains, (one) => filesOf(one.path, one.entry.checkpoint)));
    return { path, files, flaw: failed && reasons.get(path) };
  });
}

/** A run cannot be resumed elsewhere without the settings that lie beside its saves. */
async function listConfigs(disk: Disk, folder: string): Promise<SaveFiles[]> {
  const names = [...(await disk.list(folder)).entries].flatMap(([name, kind]) =>
    kind === 'file' && RUN_CONFIG.test(name) ? name : [],
  );
  const configs = await Promise.all(
    names.map(async (name) => {
      const path = childPath(folder, name);
      const stamp = await disk.stamp(path);
      return stamp ? [{ path, files: new Map([[path, stamp]]) }] : [];
    }),
  );
  return configs.flat();
}

/** A sum vouches only for the very bytes that passed the check, and that are still there. */
function findUnhashed({ files }: SaveFiles, hashes: Hashes, now: Map<string, Stamp | undefined>): string | undefined {
  for (const [path, stamp] of files) {
    const hash = hashes.get(path);
    if (hash instanceof StorageError) return `${path} could not be read: ${hash.message}.`;
    if (!sameStamp(hash?.stamp, stamp)) return `${path} changed while it was being read.`;
    if (!sameStamp(now.get(path), stamp)) return `${path} was saved again after it had been read.`;
  }
  return undefined;
}

/** Deep-checks every save, and adds those that pass to the sums that lie where their run's trash would. */
export async function seal(
  scanner: Scanner,
  changes: Changes,
  options: SealOptions,
  control: DeepControl & { signal: AbortSignal },
): Promise<Sealed[]> {
  const { disk, frameworks } = scanner;
  const listRuns = (): Folder[] => [...scanner.folders.values()].filter(({ triage }) => triage.report.run);
  if (listRuns().length === 0) throw new Refusal('There is no checkpoint to seal.');
  for (const { path } of listRuns()) changes.trust.require(path);

  // Each file is hashed right after its check, while the system still has it in memory.
  const hashes: Hashes = new Map();
  const paths = allOf(listRuns(), ({ path, triage }) =>
    allOf(triage.judgement.saves, mainsOf).map(({ name }) => scanner.pathOf(path, name)),
  );
  await checkDeeply(scanner, new Set(paths), {
    ...control,
    onHash: (path, hash) => hashes.set(path, hash),
    ignoresSums: options.acceptChanges,
  });
  const runs = await disk.inFlight.map(listRuns(), async (run) => {
    const saves = listSaves(scanner, run);
    const hasConfigs = !scanner.rootCheckpoint && saves.some(({ flaw }) => flaw === undefined);
    return {
      holder: await chooseHolder(disk, run.path, frameworks),
      saves: saves.concat(hasConfigs ? await listConfigs(disk, run.path) : []),
    };
  });
  const passed = allOf(runs, ({ saves }) => saves).filter(({ flaw }) => flaw === undefined);
  const rest = allOf(passed, ({ files }) => [...files]).filter(([path]) => !hashes.has(path));
  control.onPlanned?.(sumOf(rest, ([, { size }]) => size));
  const sizes = new Map(rest.map(([path, { size }]) => [path, size]));
  for (const [path, hash] of await hashFiles(disk, sizes, control)) hashes.set(path, hash);

  const results: Sealed[] = [];
  for (const [holder, own] of groupBy(runs, (run) => run.holder)) {
    const path = posix.join(holder, SUMS_FILE);
    const saves = allOf(own, (run) => run.saves).sort((a, b) => compareNames(a.path, b.path));
    try {
      control.signal.throwIfAborted();
      if ((isOutside(holder) && !options.mayWriteAbove) || (await disk.realPath(holder)) !== disk.absolute(holder))
        throw new Failure('It would lie behind a link or outside the opened folder.');
      const sealed = nothingSealed(path);
      await editSums(changes, { folder: holder, path }, (existing) =>
        addSums(disk, { holder, existing, saves, hashes }, options, sealed),
      );
      results.push(sealed);
    } catch (error) {
      if (isAbort(error) && results.length === 0) throw error;
      results.push({ ...nothingSealed(path), refusal: explainRefusal(error) });
    }
  }
  return results.sort((a, b) => compareNames(a.path, b.path));
}

const nothingSealed = (path: string): Sealed => ({
  path,
  added: 0,
  unchanged: 0,
  changed: [],
  absent: [],
  skipped: [],
});

/** Works out the new lines, and notes in `result` what it has found. */
async function addSums(
  disk: Disk,
  { holder, existing, saves, hashes }: { holder: string; existing?: SumsFile; saves: SaveFiles[]; hashes: Hashes },
  { acceptChanges, dropAbsent }: SealOptions,
  result: Sealed,
): Promise<SumsEdit | undefined> {
  // The sums are dated before this last look, so that whatever a job saves from now on is newer than they are.
  const lookedAt = Date.now();
  const paths = allOf(saves, ({ files }) => [...files.keys()]);
  const look = async (path: string): Promise<[string, Stamp | undefined]> => [
    path,
    await disk.withFile(path, {}, (_, stamp) => Promise.resolve(stamp)).catch(unlessStorageError),
  ];
  const now = new Map(
    await disk.inFlight.map(
      paths.filter((path) => hashes.has(path)),
      look,
    ),
  );
  let isBehind = false;
  const lines = existing?.lines ?? [];
  const linesAt = groupBy(lines, ({ sum }) => sum && pathOfSum(disk, holder, sum));
  const hexOf = (path: string): string | undefined => (hashes.get(path) as FileHash | undefined)?.hex;
  const hasChanged = (path: string): boolean =>
    hexOf(path) !== undefined && (linesAt.get(path) ?? []).some(({ sum }) => sum?.hex !== hexOf(path));

  const [added, dropped] = [[] as SumsLine[], new Set<SumsLine>()];
  const drop = (path: string): void => linesAt.get(path)?.forEach((line) => dropped.add(line));
  for (const save of saves) {
    const changed = [...save.files.keys()].filter(hasChanged);
    const flaw = save.flaw ?? findUnhashed(save, hashes, now);
    if (flaw !== undefined && [...save.files.keys()].some((path) => linesAt.has(path))) isBehind = true;
    if (flaw === undefined || !acceptChanges) result.changed.push(...changed);
    if (changed.length > 0 && !acceptChanges) continue;
    if (flaw !== undefined) result.skipped.push({ path: save.path, reason: flaw });
    for (const path of flaw === undefined ? save.files.keys() : []) {
      if (linesAt.has(path) && !hasChanged(path)) result.unchanged++;
      else {
        drop(path);
        const name = posix.relative(disk.location(holder), disk.location(path));
        added.push(lineOf({ hex: hexOf(path) as string, name }));
      }
    }
  }
  const unseen = [...linesAt.keys()].flatMap((path) => (path && !isOutside(path) && !hashes.has(path) ? path : []));
  const stamps = await disk.inFlight.map(unseen, (path) => disk.stamp(path));
  result.absent = unseen.filter((_, index) => !stamps[index]);
  if (dropAbsent) result.absent.forEach(drop);

  result.added = added.length;
  if (added.length + dropped.size === 0) return undefined;
  // While a sum is out of date, the sums' time must go on showing that its file was written after it.
  isBehind ||= result.changed.length > 0 && !acceptChanges;
  const modified = existing && isBehind ? existing.modified : lookedAt;
  return { lines: [...lines.filter((line) => !dropped.has(line)), ...added], modified };
}
