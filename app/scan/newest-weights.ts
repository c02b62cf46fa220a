import { recogniseFolders } from '../layout/recognise-folders';
import { stepFolder } from '../layout/step-folder';
import { holdingOfPart, type AuxiliaryFile, type Checkpoint } from '../model/artifact';
import { holdingOf, holdsWeights } from '../model/facts';
import { baseName, childPath, parentPath } from '../model/files/paths';
import { isBad } from '../model/report';
import { compareNumbers, parseName, blankDigits } from '../names/name';
import type { SetAside } from '../repair/trash/trash';
import { unlessStorageError } from '../storage/errors';
import { runFileOf, scanFile } from './entries/files';
import { scanCheckpointFolder } from './entries/folder-checkpoints';
import { listFolder, shapeOf } from './listing';
import type { ReadCache } from './reads/read-cache';

/** A final save that lacks a part on purpose looks exactly like a killed one, so setting it aside must not destroy it. */

async function check(readCache: ReadCache, { path, from }: SetAside): Promise<Checkpoint | undefined> {
  const { disk, frameworks } = readCache;
  const [name, pass] = [baseName(from), { depth: 'quick' } as const];
  const kind = (await disk.stamp(path))?.kind;
  const listing = kind === 'folder' ? await listFolder(disk, path, frameworks) : undefined;
  const own = listing && recogniseFolders(new Map([[name, shapeOf(listing, name)]]), frameworks).get(name);
  const layout = own ?? stepFolder.folder;
  const scanned =
    listing && layout
      ? await scanCheckpointFolder(readCache, { name, path, listing }, layout, pass)
      : kind === 'file' && (await scanFile(readCache, runFileOf(readCache, path, name, []), pass));
  return scanned ? scanned.artifacts.find((one) => one.kind === 'checkpoint') : undefined;
}

/** Nothing if it cannot be read. Weights in shards are whole only if every shard is. */
async function holdsWholeWeights(readCache: ReadCache, one: SetAside): Promise<boolean | undefined> {
  const found = await check(readCache, one).catch((error: unknown) => unlessStorageError(error) ?? null);
  if (found === undefined) return false;
  if (found === null || found.finding.verdict === 'unreadable') return undefined;
  if (found.finding.verdict === 'whole') return holdsWeights(holdingOf(found.finding.facts));
  const parts = found.folder?.parts ?? [];
  const shapeOfName = ({ name }: AuxiliaryFile): string => blankDigits(name);
  const wholeNames = new Set(parts.filter((part) => holdsWeights(holdingOfPart(part))).map(shapeOfName));
  return (
    wholeNames.size > 0 &&
    !parts.some((part) => isBad(part.status) && (part.isIndexed || wholeNames.has(shapeOfName(part))))
  );
}

/** Whether one of these holds whole weights, and nothing that stays in its folder under a like name is as far on. */
export async function holdNewestWeights(readCache: ReadCache, going: SetAside[]): Promise<boolean> {
  for (const one of going) {
    if ((await holdsWholeWeights(readCache, one)) === false) continue;
    const [folder, own] = [parentPath(one.from), parseName(baseName(one.from))];
    const listing = await readCache.disk.list(folder).catch(unlessStorageError);
    const rivals = [...(listing?.entries.keys() ?? [])]
      .filter((name) => parseName(name).pattern === own.pattern && (compareNumbers(parseName(name), own) ?? 0) >= 0)
      .map((name) => childPath(folder, name))
      .filter((path) => !going.some((other) => other.path === path));
    let isOvertaken = false;
    for (const path of rivals) isOvertaken ||= (await holdsWholeWeights(readCache, { path, from: path })) === true;
    if (!isOvertaken) return true;
  }
  return false;
}
