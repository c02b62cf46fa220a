import { allOf, sumOf } from '../model/collections';
import { Failure } from '../model/failure';
import { compareNames, isOutside, ROOT } from '../model/files/paths';
import { SUMS_FILE, type SumProblem, type Verification } from '../model/results/sums';
import type { DeepControl } from '../scan/deep/deep-check';
import { findFoldersHolding } from '../scan/find-folders';
import type { Disk } from '../storage/disk';
import { asFailure, hasCode, isForbidden, StorageError, unlessStorageError } from '../storage/errors';
import { foldersFrom, isDamagedLine, pathOfSum, readSums, type SumsFile } from '../sums/sums-file';
import { countOf, listOf } from '../text/wording';
import { hashFiles, type FileHash } from './hash-files';

interface Claim {
  path: string;
  hex: string;
  sums: SumsFile;
}

const WORST_FIRST: Record<SumProblem['status'], number> = { differs: 0, unreadable: 1, absent: 2 };

const unreadable = (path: string, reason: string): SumProblem => ({ path, status: 'unreadable', reason });

/** A cut or garbled list cannot prove a copy whole, since the lines that it has lost named files too. */
function findDamage({ path, lines }: SumsFile): SumProblem[] {
  const numbers = lines.flatMap((line, index) => (isDamagedLine(line) ? String(index + 1) : []));
  if (numbers.length === 0) return [];
  return [unreadable(path, `It has ${countOf(numbers.length, 'line')} with no SHA-256 sum: line ${listOf(numbers)}.`)];
}

function judge({ path, hex, sums }: Claim, hash: FileHash | StorageError | undefined): SumProblem[] {
  if (!hash) return [unreadable(path, `${sums.path} names it, but it lies outside this folder, so it was not read.`)];
  if (hash instanceof StorageError) {
    return hasCode(hash, 'ENOENT', 'ENOTDIR')
      ? [{ path, status: 'absent', reason: `${sums.path} names it, and it is not there.` }]
      : [unreadable(path, `Could not be read: ${hash.message}.`)];
  }
  const reason = `It does not have the SHA-256 that ${sums.path} gives.`;
  return hash.hex === hex ? [] : [{ path, status: 'differs', reason }];
}

/** Holds the files under the root, or the one that was opened, against every `SHA256SUMS` that names them. */
export async function verifySums(
  disk: Disk,
  { file, excludes }: { file?: string; excludes: (path: string) => boolean },
  control: DeepControl,
): Promise<Verification> {
  const problems: SumProblem[] = [];
  const read = (folder: string): Promise<SumsFile | undefined> =>
    readSums(disk, folder).catch((error: unknown) => {
      if (!(error instanceof StorageError)) throw error;
      if (!isOutside(folder) || !isForbidden(error))
        problems.push(unreadable(`${folder}/${SUMS_FILE}`, `Could not be read: ${error.message}.`));
      return undefined;
    });
  const below = await (file ? Promise.resolve([]) : findFoldersHolding(disk, SUMS_FILE, excludes)).catch(
    (error: unknown) => Promise.reject(asFailure(`read ${disk.root}`, error) as Error),
  );
  const folders = [...new Set([...below, ...foldersFrom(disk, ROOT)])];
  const found = (await Promise.all(folders.map((folder) => disk.inFlight(read, folder)))).flatMap((one) => one ?? []);

  // Sums above the root also name its neighbours, which were not asked about.
  const isAsked = ({ path, sums }: Claim): boolean =>
    file ? path === file : isOutside(path) ? !isOutside(sums.folder) : !excludes(path);
  const claims = allOf(found, (sums) =>
    sums.lines.flatMap(({ sum }) => (sum ? { path: pathOfSum(disk, sums.folder, sum), hex: sum.hex, sums } : [])),
  ).filter(isAsked);
  const used = new Set(claims.map(({ sums }) => sums));
  problems.push(...allOf(found, (sums) => (used.has(sums) || !isOutside(sums.folder) ? findDamage(sums) : [])));
  if (claims.length === 0) {
    const why = problems[0] ? `${problems[0].path}: ${problems[0].reason}` : 'Seal the original before it is copied.';
    throw new Failure(`No ${SUMS_FILE} names ${file ?? `a file in ${disk.root}`}. ${why}`);
  }

  const sizes = new Map<string, number>();
  const measure = async (path: string): Promise<unknown> =>
    sizes.set(path, (await disk.stampOfTarget(path).catch(unlessStorageError))?.size ?? 0);
  await disk.inFlight.map(new Set(claims.map(({ path }) => path).filter((path) => !isOutside(path))), measure);
  control.onPlanned?.(sumOf([...sizes.values()], (size) => size));
  const hashes = await hashFiles(disk, sizes, control);
  for (const claim of claims) problems.push(...judge(claim, hashes.get(claim.path)));
  for (const { path } of problems) sizes.delete(path);
  return {
    sums: [...used].map(({ path }) => path).sort(compareNames),
    matched: sizes.size,
    bytes: sumOf([...sizes.values()], (size) => size),
    problems: problems.sort((a, b) => WORST_FIRST[a.status] - WORST_FIRST[b.status] || compareNames(a.path, b.path)),
  };
}
