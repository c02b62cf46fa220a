import type { LoaderMessage } from '../layout/framework';
import { groupBy } from '../model/collections';
import { baseName, compareText, isWithin, parentPath, ROOT } from '../model/files/paths';
import type { Suspect } from '../model/results/explanation';
import { folderOf, isProblem, type Item, type Report } from '../model/report';
import { overlapOf, type Mention } from './named-paths';
import type { SideFiles, Sighting } from './side-files';

export const MOST_SUSPECTS = 5;
const MOST_LOOKED_AT = 8;
export const ABSENCE = /No such file|NotFoundError|not (be )?found|does(n't| not) exist|(can't|not|to) find/i;

export interface Search {
  report: Report;
  message?: LoaderMessage;
  /** The line that is the failure. */
  line: string;
  mentions: Mention[];
  /** Absent for a saved report. */
  sideFiles?: SideFiles;
  openRun?: string;
}

export interface Found {
  suspects: Suspect[];
  /** Some of them were written so lately that no fix is offered yet. */
  isFresh?: boolean;
  /** What the log names and is not damaged, with the reason. */
  cleared?: Pick<Item, 'path' | 'reason'>;
  /** The items that the log could mean. */
  inReach: Item[];
}

/** A file that is cut counts as `writing` for a while. To a job that has died of it, it is as bad as it will be then. */
function asSettled(item: Item): Item {
  if (item.status !== 'writing' || item.check) return item;
  if (item.kind === 'temp' || item.kind === 'backup') return { ...item, status: 'orphaned', intact: false };
  return { ...item, status: item.size === undefined ? 'missing' : 'torn' };
}

const isAt = (item: Item, path: string): boolean => isWithin(item.path, path) || item.loadedAs === path;

export const fixesFor = ({ path, partOf }: Item, { fixes }: Report): Suspect['fixes'] =>
  fixes
    .filter(({ items }) => items.includes(path) || items.includes(partOf ?? ''))
    .map(({ id, summary, recommended }) => ({ id, summary, recommended }));

/** Finds what a failure is about: by the paths that the log gives, and where it gives none, by the damage alone. */
export class SuspectFinder {
  private readonly items: Item[];
  private readonly fresh: Set<string>;

  constructor(private readonly search: Search) {
    this.items = search.report.items.map(asSettled);
    this.fresh = new Set(search.report.items.filter(({ status }) => status === 'writing').map(({ path }) => path));
  }

  async find(): Promise<Found> {
    const located = this.search.mentions.filter((one): one is Required<Mention> => one.path !== undefined);
    const scope = this.scopeOf(located);
    const inReach = this.items.filter((item) => isWithin(item.path, scope));
    let cleared: Found['cleared'];
    for (const { path, role } of located.filter((one) => one.role !== 'other').slice(0, MOST_LOOKED_AT)) {
      const there = this.items.filter((item) => isAt(item, path));
      const own = there.find((item) => (item.loadedAs ?? item.path) === path || item.path === path);
      const fitting = there.filter((item) => this.fits(item));
      const bad = fitting.length > 0 || !own ? fitting : there.filter(({ status }) => isProblem(status));
      if (bad.length > 0) return this.ofItems(bad, true, inReach);
      if (own) cleared ??= own;
      if (there.length > 0) continue;
      const seen = await this.search.sideFiles?.look(path);
      if (seen && this.isAtFault(seen, role)) return { suspects: [this.ofSighting(seen, true)], inReach };
      if (role === 'error') cleared ??= seen;
    }
    // The error says which file it means, and that one is not at fault.
    if (cleared && located.some(({ role, path }) => role === 'error' && path === cleared.path))
      return { suspects: [], cleared, inReach };

    const byDamage = this.byDamage(inReach, located);
    if (byDamage.suspects.length > 0 && !cleared) return byDamage;
    const sightings = await this.findSideFiles(scope);
    const suspects = [...byDamage.suspects, ...sightings.map((seen) => this.ofSighting(seen, false))];
    return { ...byDamage, suspects: suspects.slice(0, MOST_SUSPECTS), cleared };
  }

  private fits(item: Item): boolean {
    const { message } = this.search;
    return message ? (message.fits?.(item) ?? false) : isProblem(item.status);
  }

  private isAtFault({ state }: Sighting, role: Mention['role']): boolean {
    if (state === 'absent') return role === 'error' && ABSENCE.test(this.search.line);
    return state === 'damaged' || (state === 'unreadable' && role === 'error');
  }

  /** The folder that the log is about. No file outside it is a suspect, however well its damage fits. */
  private scopeOf(located: Required<Mention>[]): string {
    const folders = new Set(this.items.map(folderOf));
    for (const { path } of located) {
      for (let folder = path; folder !== ROOT; folder = parentPath(folder)) {
        if (folders.has(folder) || (folder === path && [...folders].some((one) => isWithin(one, folder))))
          return folder;
      }
    }
    return ROOT;
  }

  private byDamage(inReach: Item[], located: Required<Mention>[]): Found {
    const { report, message, mentions, line } = this.search;
    const places = new Set(located.map(({ path }) => path));
    const loose = mentions.filter(({ path }) => path === undefined);
    const absent = /No such file or directory: ['"](?:.*[\\/])?([^'"\\/]+)['"]/.exec(line)?.[1];
    const scored = inReach
      .filter((item) => this.fits(item))
      .map((item) => {
        const paths = [item.path, item.partOf ?? item.loadedAs ?? item.path];
        const overlaps = paths.flatMap((path) => loose.map((mention) => overlapOf(`${report.root}/${path}`, mention)));
        const isLocated = paths.some((path) => places.has(path));
        const length = isLocated ? Infinity : overlaps.reduce((most, one) => Math.max(most, one.length), 0);
        return { item, length, isWhole: isLocated || overlaps.some(({ isWhole }) => isWhole) };
      })
      .filter(({ length }) => message !== undefined || length > 0)
      .filter(
        ({ item, length }) =>
          absent === undefined || length > 0 || item.reason.includes(absent) || baseName(item.path) === absent,
      );
    const longest = scored.reduce((most, { length }) => Math.max(most, length), 0);
    const likely = scored.filter(({ length }) => length === longest);
    // A name that several runs have leads to none of them.
    const isNamed =
      likely.every(({ isWhole }) => isWhole) && new Set(likely.map(({ item }) => folderOf(item))).size === 1;
    return this.ofItems(
      likely.map(({ item }) => item),
      isNamed,
      inReach,
    );
  }

  private async findSideFiles(scope: string): Promise<Sighting[]> {
    const { message, sideFiles } = this.search;
    if (!message?.sideFiles || !sideFiles) return [];
    const folders = new Set([ROOT]);
    for (const item of this.items.filter(({ path }) => isWithin(path, scope))) {
      for (
        let folder = item.format === 'folder' ? item.path : folderOf(item);
        folder !== ROOT;
        folder = parentPath(folder)
      )
        folders.add(folder);
    }
    const listed = new Set(this.items.map(({ path }) => path));
    const outermostFirst = [...folders].sort((a, b) => a.length - b.length);
    return (await sideFiles.findDamaged(outermostFirst, message.sideFiles)).filter(({ path }) => !listed.has(path));
  }

  private ofItems(items: Item[], named: boolean, inReach: Item[]): Found {
    const { report, message, openRun } = this.search;
    const picked = new Set(report.runs.map(({ restart }) => restart.picks));
    const echoes = ({ loaderError }: Item): boolean =>
      loaderError !== undefined && message?.pattern.test(loaderError) === true;
    const scoreOf = (item: Item): number => 2 * Number(echoes(item)) + Number(picked.has(item.partOf ?? item.path));
    // A file that is known to give this message rules out those known to give another, and a part says more than its folder.
    const likely = items.some(echoes) ? items.filter((item) => echoes(item) || !item.loaderError) : items;
    const owners = new Set(likely.map(({ partOf }) => partOf));
    const runs = groupBy(likely, folderOf);
    const lastDamageIn = new Map(
      [...runs].map(([run, own]) => [
        run,
        own.reduce((last, { modified = '' }) => (modified > last ? modified : last), ''),
      ]),
    );
    const urgencyOf = (item: Item): string =>
      folderOf(item) === openRun ? '~' : (lastDamageIn.get(folderOf(item)) ?? '');
    const chosen = likely
      .filter(({ path }) => !owners.has(path))
      .sort((a, b) => compareText(urgencyOf(b), urgencyOf(a)) || scoreOf(b) - scoreOf(a))
      .slice(0, MOST_SUSPECTS);
    const suspects = chosen.map((item) => ({
      path: item.path,
      folder: folderOf(item),
      reason: item.reason,
      named,
      fixes: fixesFor(item, report),
    }));
    return { suspects, inReach, isFresh: chosen.some(({ path }) => this.fresh.has(path)) };
  }

  private ofSighting({ path, reason }: Sighting, named: boolean): Suspect {
    const owner = this.items.find((item) => item.format === 'folder' && isWithin(path, item.path));
    return { path, folder: folderOf({ path, partOf: owner?.path }), reason, named, fixes: [] };
  }
}
