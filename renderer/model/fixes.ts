import { groupBy, sumOf } from '../../app/model/collections';
import { baseName } from '../../app/model/files/paths';
import { roomOf, type EventKind, type Fix, type FixKind, type FolderReport, type Item } from '../../app/model/report';
import { awaitsStop } from '../../app/text/events';
import { compareSaves } from './saves';

export const FIX_LABELS: Record<FixKind, string> = {
  restore: 'Restore',
  promote: 'Promote',
  replace: 'Replace',
  repoint: 'Repoint',
  'set-aside': 'Set aside',
  'roll-back': 'Roll back',
  'move-away': 'Move away',
  accept: 'That was meant',
  delete: 'Delete',
};

/** Each item's fixes, the recommended first. */
export function fixesByItem(fixes: Fix[]): Map<string, Fix[]> {
  // The way out of an event concerns the whole run, and is not one row's to offer.
  const ordered = fixes.filter(({ event }) => !event).sort((a, b) => Number(b.recommended) - Number(a.recommended));
  const pairs = ordered.flatMap((fix) => fix.items.map((path) => ({ path, fix })));
  return new Map([...groupBy(pairs, ({ path }) => path)].map(([path, own]) => [path, own.map(({ fix }) => fix)]));
}

/** The first fix of each of these items, once. */
export const fixesFor = (paths: Iterable<string>, byItem: Map<string, Fix[]>): Fix[] => [
  ...new Set([...paths].flatMap((path) => byItem.get(path)?.[0] ?? [])),
];

/** A path that more than one of these fixes would put a file at. */
export function contestedPath(fixes: Fix[]): string | undefined {
  const filled = groupBy(
    fixes.flatMap(({ fills = [] }) => fills),
    (path) => path,
  );
  return [...filled].find(([, own]) => own.length > 1)?.[0];
}

export function staleTempFixes({ fixes, items }: FolderReport): Fix[] {
  const deletions = fixes.filter(({ kind, recommended }) => kind === 'delete' && recommended);
  if (deletions.length === 0) return [];
  const temps = new Set(items.flatMap(({ kind, path }) => (kind === 'temp' ? path : [])));
  return deletions.filter((fix) => fix.items.every((path) => temps.has(path)));
}

/** What "Make resumable" applies: all that is recommended, but for temp files, which are in no restart's way. */
export function fixesThatResume(folder: FolderReport): Fix[] {
  const tidying = new Set(staleTempFixes(folder));
  return folder.fixes.filter((fix) => fix.recommended && !tidying.has(fix));
}

/** What the recommended fixes would move to the trash. */
export function reclaimableBytes({ fixes }: FolderReport): number {
  return sumOf(fixes, (fix) => (fix.recommended ? roomOf(fix) : 0));
}

/** A decision that only the user can make. */
export interface Choice {
  question: string;
  /** The ways to act. */
  options: Fix[];
  /** What comes of doing nothing, unless the verdict has said that. */
  otherwise?: string;
  /** How to get a way that is not offered yet. */
  hint?: string;
}

function chooseBetween(options: Fix[], item: Item, isStuck: boolean): Choice | undefined {
  const name = baseName(item.path);
  const has = (...kinds: FixKind[]): boolean => options.some(({ kind }) => kinds.includes(kind));
  if (has('restore', 'promote')) return { question: `Should the job load ${name}?`, options, otherwise: item.reason };
  if (has('replace')) return { question: `Does the job resume from ${name}?`, options, otherwise: item.reason };
  if (item.kind === 'rendezvous') {
    return { question: `Is the job that made ${name} dead?`, options, otherwise: item.reason };
  }
  if (item.kind === 'backup' && item.status === 'orphaned' && item.intact) {
    return { question: `Is ${name} still needed?`, options, otherwise: item.reason };
  }
  if (has('set-aside') && isStuck)
    return { question: `Should ${name} go to the trash?`, options, otherwise: item.reason };
  if (!has('repoint')) return undefined;
  return item.kind === 'pointer'
    ? { question: `Should ${name} name the newest save?`, options, otherwise: item.reason }
    : { question: `Should the job resume from ${name}?`, options, otherwise: 'The job starts from step 0.' };
}

const QUESTIONS: Record<EventKind, string> = {
  diverged: 'Go back to before the training diverged?',
  'started-over': 'What should become of the earlier training?',
  'rolled-back': 'What should become of the earlier training?',
  'counter-reset': 'What should become of the saves from before?',
  'state-lost': 'Go back to before the state was lost?',
  finished: '',
};

const STOP_FIRST = 'To go back instead, stop the job, and choose "The job is dead" above.';

/** Under the usual question, accepting alone would read as going back. */
function chooseWayOut({ run, fixes }: FolderReport, event: EventKind, options: Fix[]): Choice {
  const question = options.every(({ kind }) => kind === 'accept') ? 'Was this meant?' : QUESTIONS[event];
  return { question, options, hint: run && awaitsStop(run, fixes) ? STOP_FIRST : undefined };
}

/** The offered fixes that bear on a restart: the ways out of each event first. The rest are tidying, and stay on their rows. */
export function choicesOf(folder: FolderReport): Choice[] {
  const waysOut = [...groupBy(folder.fixes, ({ event }) => event)];
  return [
    ...waysOut.flatMap(([event, options]) => (event ? chooseWayOut(folder, event, options) : [])),
    ...choicesAboutFiles(folder),
  ];
}

/** The newest first. */
function choicesAboutFiles({ run, fixes, items }: FolderReport): Choice[] {
  const isStuck =
    run?.state === 'attention' && !run.resumesAsItIs && !fixes.some((fix) => fix.recommended || fix.event);
  const offered = groupBy(
    fixes.filter(({ recommended, event }) => !recommended && !event),
    (fix) => fix.items[0],
  );
  if (offered.size === 0) return [];
  const newestFirst = items.filter(({ path }) => offered.has(path)).sort((a, b) => compareSaves(b, a));
  const takeoverOf = ({ path }: Item): Fix | undefined =>
    offered.get(path)?.find(({ kind }) => kind === 'restore' || kind === 'promote');
  const rivals = groupBy(newestFirst, (item) => (takeoverOf(item) && item.leftoverOf) ?? item);
  return [...rivals].flatMap(([slot, own]): Choice | never[] => {
    const [item] = own as [Item];
    if (typeof slot !== 'string' || own.length === 1)
      return chooseBetween(offered.get(item.path) ?? [], item, isStuck) ?? [];
    const otherwise = items.find(({ path }) => path === slot)?.reason ?? '';
    return {
      question: `Which of these should become ${baseName(slot)}?`,
      options: own.flatMap((one) => takeoverOf(one) ?? []),
      otherwise,
    };
  });
}
