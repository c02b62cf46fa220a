import nodePath from 'node:path';
import { Failure } from '../model/failure';
import { childPath, isOutside, ROOT } from '../model/files/paths';
import type { Item } from '../model/report';
import { CONFIG_FILE, CONFIG_VERSION, NO_CONFIG, type RunConfig } from '../model/run-config';
import type { Disk } from '../storage/disk';
import { unlessAbsent, unlessStorageError, withStorageFailure } from '../storage/errors';
import { excerpt, listOf } from '../text/wording';

const LONGEST_CONFIG_BYTES = 2 ** 20;
const LISTS = ['series', 'together', 'needs', 'data'];

/** What is wrong with one key, as a clause. */
function faultOf(key: string, value: unknown): string | undefined {
  const isText = (one: unknown): boolean => typeof one === 'string' && one !== '';
  if (key === 'version')
    return value === CONFIG_VERSION
      ? undefined
      : `only version ${CONFIG_VERSION} can be read, so a newer release is needed`;
  if (key === 'loads') return isText(value) ? undefined : 'loads takes a name, or "highest", in quotes';
  if (!LISTS.includes(key)) return `there is no key "${excerpt(key)}". The keys are loads, ${listOf(LISTS, 4)}`;
  return Array.isArray(value) && value.every(isText)
    ? undefined
    : `${key} takes a list of patterns, as in ["a_*", "b_*"]`;
}

/** `path` is absolute, with `/`. A wrong key or value is an error that names its line. */
export async function parseConfig(text: string, path: string): Promise<RunConfig> {
  // Loaded late, since few folders have such a file.
  const { parse, TomlError } = await import('smol-toml');
  const failure = (line: number, fault: string): Failure => new Failure(`${path}, line ${line}: ${fault}.`);
  let table: Record<string, unknown>;
  try {
    table = parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw failure(error.line, error.message.split('\n', 1)[0]?.replace(/^Invalid TOML document: /, '') ?? '');
  }
  for (const [key, value] of Object.entries(table)) {
    const fault = faultOf(key, value);
    if (!fault) continue;
    const line = text
      .split('\n')
      .findIndex((one) => one.replace(/^[\s["']+/, '').split(/[\s"'=.\]]/, 1)[0] === key.split(/[\s.]/, 1)[0]);
    throw failure(line + 1 || 1, fault);
  }
  return { ...table, folder: nodePath.posix.dirname(path) };
}

/** The text of a folder's own file. Nothing if it has none. */
export function readConfigText(disk: Disk, folder: string): Promise<string | undefined> {
  const path = `${folder}/${CONFIG_FILE}`;
  const reading = disk
    .readStart(path, LONGEST_CONFIG_BYTES)
    .then((bytes) => new TextDecoder().decode(bytes), unlessAbsent);
  return withStorageFailure(`read ${disk.location(path)}`, reading);
}

/** A fault in a file below the opened folder concerns only the runs under it, so it does not end the scan. */
export async function readConfig(disk: Disk, folder: string): Promise<RunConfig | undefined> {
  try {
    const text = await readConfigText(disk, folder);
    return text === undefined ? undefined : await parseConfig(text, disk.location(`${folder}/${CONFIG_FILE}`));
  } catch (error) {
    if (!(error instanceof Failure) || folder === ROOT || isOutside(folder)) throw error;
    return { folder: disk.location(folder), fault: error.message };
  }
}

/** The row of a folder's own file, if that cannot be used. */
export function configItems(disk: Disk, path: string, { folder, fault }: RunConfig): Item[] {
  if (fault === undefined || folder !== disk.location(path)) return [];
  return [{ path: childPath(path, CONFIG_FILE), status: 'unreadable', kind: 'data', reason: fault, warnings: [] }];
}

/** The nearest file in a folder above the opened one. A folder that we may not look into is taken to have none. */
export async function readConfigAbove(disk: Disk): Promise<RunConfig> {
  const depth = disk.location(ROOT).split('/').filter(Boolean).length;
  const folders = Array.from({ length: depth }, (_, level) =>
    Array(level + 1)
      .fill('..')
      .join('/'),
  );
  const stamps = await Promise.all(
    folders.map((folder) => disk.stamp(`${folder}/${CONFIG_FILE}`).catch(unlessStorageError)),
  );
  const nearest = folders.find((_, index) => stamps[index]);
  return (nearest !== undefined && (await readConfig(disk, nearest))) || NO_CONFIG;
}
