import nodePath, { posix } from 'node:path';
import type { FrameworkRegistry } from '../../layout/registry';
import { allOf, groupBy } from '../../model/collections';
import { baseName, childPath, foldersAbove, isOutside, isWithin, parentPath, ROOT } from '../../model/files/paths';
import { withoutExtension } from '../../names/name';
import { isWholeSave } from '../../series/entries';
import type { Disk } from '../../storage/disk';
import { hasCode, isForbidden } from '../../storage/errors';
import { foldersFrom } from '../../sums/sums-file';
import type { Judgement } from '../../triage/judge';
import { findMentions, LONGEST_NOTE_BYTES, LONGEST_RECORD_BYTES, readNote } from './notes';

/** Finds what depends on a save: a link to it, a note that names it, or a framework's record of it. */

/** For the path of each checkpoint that is referred to, the path of what refers to it. */
export type References = ReadonlyMap<string, string>;

export interface SearchedFolder {
  path: string;
  /** As its last listing showed them. */
  mentions: ReturnType<typeof findMentions>;
  triage: { judgement: Judgement };
}

/** What leads nowhere, or is closed to us, depends on nothing that we could know of. Any other failure must stop a change. */
export function unlessLeadsNowhere(error: unknown): undefined {
  if (isForbidden(error) || hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP', 'EINVAL', 'EISDIR')) return undefined;
  throw error;
}

/** The checkpoints under the root, by their names and the folders above them, so that a lookup does not grow with the tree. */
class CheckpointIndex {
  readonly paths = new Set<string>();
  private readonly holders = new Set<string>();
  private readonly byName: Map<string, [name: string, path: string][]>;
  private readonly byFolder = new Map<string, Map<string, [folder: string, path: string][]>>();

  constructor(folders: SearchedFolder[]) {
    const names: [string, string][] = [];
    for (const { path: folder, triage } of folders) {
      for (const { name, step } of triage.judgement.entries.values()) {
        const path = childPath(folder, name);
        this.paths.add(path);
        if (!this.holders.has(parentPath(path))) for (const above of foldersAbove(path)) this.holders.add(above);
        names.push([baseName(path), path]);
        if (step !== undefined) names.push([String(step), path]);
      }
    }
    this.byName = groupBy(names, ([name]) => name);
  }

  /** The checkpoints of one name or step, at any depth under a folder. */
  private under(folder: string, name: string): string[] {
    if (!this.byFolder.has(name)) {
      const places = allOf(this.byName.get(name) ?? [], ([, path]) =>
        [...foldersAbove(path)].map((above): [string, string] => [above, path]),
      );
      this.byFolder.set(
        name,
        groupBy(places, ([above]) => above),
      );
    }
    return (
      this.byFolder
        .get(name)
        ?.get(folder)
        ?.map(([, path]) => path) ?? []
    );
  }

  /** The checkpoint at a path, or the one that the path leads into. */
  at(path: string | undefined): string[] {
    return path === undefined || isOutside(path)
      ? []
      : [path, ...foldersAbove(path)].filter((one) => this.paths.has(one));
  }

  /** Follows another machine's path, or a bare name, to the nearest checkpoints whose paths end the same way. */
  near(note: string, named: string): string[] {
    const parts = named.split(/[\\/]/).filter(Boolean);
    const above = [...foldersAbove(note)];
    const nearest = above.find((folder) => this.holders.has(folder)) ?? ROOT;
    // The path may end in a file inside the save.
    for (let end = parts.length; end > Math.max(0, parts.length - 3); end--) {
      const [name, parent] = [parts[end - 1] as string, parts[end - 2]];
      for (const folder of parent === undefined ? [] : above) {
        const found = this.under(folder, name).filter((path) => baseName(parentPath(path)) === parent);
        if (found.length > 0) return found;
      }
      const found = this.under(nearest, name);
      if (found.length > 0) return found;
    }
    return [];
  }
}

/** The links in a folder's saves, and the records in the newest save of each series, which say what the older ones do. */
function findInSaves(
  { path, triage: { judgement } }: SearchedFolder,
  frameworks: FrameworkRegistry,
): [string[], string[]] {
  const [links, records]: [string[], string[]] = [[], []];
  if (!judgement.artifacts.some((one) => one.kind === 'checkpoint' && one.folder)) return [links, records];
  const newest = new Set(judgement.series.map(({ saves }) => saves.findLast(isWholeSave)?.lead));
  for (const entry of judgement.entries.values()) {
    for (const [name, { stamp }] of entry.checkpoint?.folder?.files ?? []) {
      if (stamp.kind === 'link') links.push(posix.join(path, entry.name, name));
      if (newest.has(entry) && frameworks.recordNamed(baseName(name))) records.push(posix.join(path, entry.name, name));
    }
  }
  return [links, records];
}

/** Looks in every folder that was scanned, and inside every save. If `isFresh`, it lists them anew, and the two above the root. */
export async function findReferences(
  { disk, frameworks }: { disk: Disk; frameworks: FrameworkRegistry },
  folders: SearchedFolder[],
  isFresh: boolean,
): Promise<References> {
  // A run's own pointer is no reference here: pruning asks the run, and a fix moves the pointer along.
  const ownPointers = new Set<string>();
  for (const { path, triage } of folders) {
    for (const { pointer } of triage.judgement.pointers)
      if (pointer.followsNewest && pointer.reading.says !== 'elsewhere') ownPointers.add(childPath(path, pointer.name));
  }
  const mentions = new Map(folders.map(({ path, mentions }) => [path, mentions]));
  await disk.inFlight.map(isFresh ? new Set([...mentions.keys(), ...foldersFrom(disk, ROOT)]) : [], async (path) => {
    const listing = await disk.list(path).catch(unlessLeadsNowhere);
    if (listing) mentions.set(path, findMentions(listing, frameworks));
  });
  const inSaves = folders.map((folder) => findInSaves(folder, frameworks));
  const listed = (kind: 'links' | 'notes'): string[] =>
    allOf(mentions, ([path, own]) => own[kind].map((name) => childPath(path, name))).filter(
      (path) => !ownPointers.has(path),
    );

  const links = [...listed('links'), ...allOf(inSaves, ([own]) => own)];
  const notes = [...listed('notes'), ...allOf(inSaves, ([, records]) => records)];
  const hasPointers = folders.some(({ triage }) => triage.judgement.pointers.length > 0);
  if (links.length + notes.length === 0 && !hasPointers) return new Map();

  const index = new CheckpointIndex(folders);
  const references = new Map<string, string>();
  const refer = (from: string, paths: string[]): void => {
    // A link from one part of a save to another holds nothing up, and nor does the `100.json` beside `100.pt`.
    const isOwn = (path: string): boolean => isWithin(from, path) || from === `${withoutExtension(path)}.json`;
    for (const path of paths) if (!isOwn(path)) references.set(path, from);
  };
  const inRoot = (folder: string, named: string): string | undefined =>
    disk.relative(nodePath.resolve(disk.root, folder, named));
  const follow = (note: string, named: string): void => {
    const exact = [posix.dirname(note), ...foldersAbove(note)].map((folder) => index.at(inRoot(folder, named)));
    refer(note, exact.find(({ length }) => length > 0) ?? index.near(note, named));
  };

  await disk.inFlight.map(links, async (link) => {
    const real = await disk.realPath(link).catch(unlessLeadsNowhere);
    refer(link, index.at(real && disk.relative(real)));
  });
  await disk.inFlight.map(notes, async (note) => {
    if (index.paths.has(note)) return;
    const longest = frameworks.recordNamed(baseName(note)) ? LONGEST_RECORD_BYTES : LONGEST_NOTE_BYTES;
    const stamp = await disk.stampOfTarget(note).catch(unlessLeadsNowhere);
    const size = stamp?.kind === 'file' ? stamp.size : Infinity;
    const bytes = size <= longest ? await disk.readStart(note, size).catch(unlessLeadsNowhere) : undefined;
    for (const named of bytes ? readNote(baseName(note), bytes, frameworks) : [])
      if (named && !named.includes('\0')) follow(note, named);
  });
  for (const { path, triage } of folders)
    for (const { name, reading } of triage.judgement.pointers.map(({ pointer }) => pointer))
      if (reading.says === 'elsewhere') follow(childPath(path, name), reading.target);
  return references;
}
