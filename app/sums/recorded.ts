import { posix } from 'node:path';
import { LIMITS } from '../formats/limits';
import type { FrameworkRegistry } from '../layout/registry';
import { isOutside, parentPath } from '../model/files/paths';
import type { Stamp } from '../model/files/stamp';
import { corrupt, type Finding, type Whole } from '../model/finding';
import { SUMS_FILE } from '../model/results/sums';
import { isNumbered, parseName } from '../names/name';
import type { Disk } from '../storage/disk';
import { unlessStorageError } from '../storage/errors';
import { sentences } from '../text/wording';
import { foldersFrom, pathOfSum, readSums } from './sums-file';

/** A slow copy can leave a file this much newer than the sums that came with it. */
const LONGER_THAN_A_COPY_MS = 6 * 3_600_000;

/** A hash that a file should have, and what says so. */
export interface Expectation {
  hex: string;
  /** For a sentence: "its name", or a file's name. */
  by: string;
  /** For a `SHA256SUMS`, which is written apart from the job and so can fall behind it. */
  sums?: { folder: string; modified: number };
}

/** Finds the hashes that are on record for files. Each list is read once, so one of these serves one deep check. */
export class RecordedHashes {
  private readonly lists = new Map<string, Promise<Map<string, Expectation>>>();

  constructor(
    private readonly disk: Disk,
    private readonly frameworks: FrameworkRegistry,
    private readonly usesSums: boolean,
  ) {}

  /** A framework's own record goes first, and then the nearest `SHA256SUMS` that names the file. */
  async of(path: string): Promise<Expectation | undefined> {
    const { disk, frameworks } = this;
    const location = disk.location(path);
    // A download cache's snapshots are links to its blobs.
    const real = frameworks.whyNoRunsIn(location) ? await disk.realPath(path).catch(unlessStorageError) : undefined;
    const named = frameworks.hashInName(real ?? location);
    if (named) return { hex: named, by: real === location ? 'its name' : "its blob's name" };
    for (const folder of foldersFrom(disk, parentPath(path))) {
      const list = this.lists.get(folder) ?? this.readLists(folder);
      this.lists.set(folder, list);
      const expectation = (await list).get(path);
      if (expectation) return expectation;
    }
    return undefined;
  }

  private async readLists(folder: string): Promise<Map<string, Expectation>> {
    const { disk, frameworks } = this;
    const list = new Map<string, Expectation>();
    const file = this.usesSums ? await readSums(disk, folder).catch(unlessStorageError) : undefined;
    const sums = file && { folder, modified: file.modified };
    for (const { sum } of file?.lines ?? [])
      if (sum) list.set(pathOfSum(disk, folder, sum), { hex: sum.hex, by: SUMS_FILE, sums });
    for (const { name, parse } of isOutside(folder) ? [] : frameworks.hashLists) {
      const bytes = await disk.readStart(posix.join(folder, name), LIMITS.jsonBytes).catch(unlessStorageError);
      for (const [inner, hex] of bytes ? parse(bytes) : []) list.set(posix.join(folder, inner), { hex, by: name });
    }
    return list;
  }
}

/** What a file that is whole in itself turns out to be, given its hash. */
export function holdAgainst(
  whole: Whole,
  file: { disk: Disk; path: string; stamp: Stamp; hex: string },
  { hex, by, sums }: Expectation,
): Finding {
  if (file.hex === hex) return { ...whole, checksums: true };
  const { disk, path, stamp } = file;
  const fact = `It does not have the SHA-256 that ${by} gives.`;
  const damage = { ...corrupt(fact, whole.format, whole.facts), cause: 'recorded-hash' as const };
  if (!sums) return { ...damage, onLoad: { outcome: 'loads-damage' } };

  const against = { path: disk.absolute(`${sums.folder}/${SUMS_FILE}`), modified: sums.modified };
  const name = posix.relative(disk.location(sums.folder), disk.location(path));
  // Jobs write a name without a step again and again, but a copy gives every file a new time too.
  const [parts, delay] = [name.split('/').map(parseName), stamp.modified - sums.modified];
  const isRewritten =
    !parts.some(isNumbered) &&
    delay > (parts.some(({ standing }) => standing === 'last' || standing === 'best') ? 0 : LONGER_THAN_A_COPY_MS);
  if (whole.checksums || isRewritten) {
    const why = whole.checksums ? 'Its own checksums are right' : 'It was written after the sums';
    const note = sentences(whole.note, fact, `${why}, so it was probably saved again.`);
    return { ...whole, note, differsFrom: against };
  }
  const reason = `${fact} Either its bytes have changed, or a job has saved it again since.`;
  return { ...damage, reason, onLoad: { outcome: 'loads-damage' }, differsFrom: against };
}
