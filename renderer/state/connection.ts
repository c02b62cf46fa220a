import type { Update } from '../../app/model/protocol/api';
import type { Change } from '../../app/model/results/changes';
import { applyUpdate, type Snapshot } from '../../app/model/protocol/snapshot';
import { isProblem } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { countOf } from '../../app/text/wording';
import { titleOf } from '../model/runs';
import { bridge } from './bridge';
import { placeKeptFor } from './place';
import { dismiss, FRESH_LIST, getState, goTo, rootOf, setState } from './store';

/** Tells of problems that the watcher has found. What a scan or a fix of the user's own turns up is no news. */
function notifyOfNewProblems(before: Snapshot, { changes = [], reset, activity }: Update): void {
  const isOwnDoing = reset || !before.watching || before.activity !== null || activity;
  if (isOwnDoing || !before.preferences.notifications || window.Notification?.permission !== 'granted') return;
  for (const { path, items } of changes) {
    const problems = items.filter(({ status, partOf }) => isProblem(status) && !partOf);
    if (problems.length === 0) continue;
    const known = new Set(before.folders.get(path)?.items.flatMap((item) => (isProblem(item.status) ? item.path : [])));
    const fresh = problems.filter((item) => !known.has(item.path));
    const [first] = fresh;
    if (!first) continue;
    const title = `${titleOf(path, rootOf(getState()))}: ${countOf(fresh.length, 'new problem')}`;
    const body = printable(`${first.path} is ${first.status}. ${first.reason}`);
    new Notification(title, { body, tag: path }).onclick = () => {
      window.focus();
      goTo(path, first.path);
    };
  }
}

/** An error goes with its outage, and an offer to undo with its change. */
function dismissOutdated(before: Snapshot, { trouble, history }: Snapshot): void {
  if (before.trouble !== null && trouble === null) dismiss(({ isOutage }) => isOutage === true);
  if (before.history === history) return;
  const holds = (changes: Change[], batch: string | undefined): boolean => changes.some((one) => one.batch === batch);
  dismiss(({ undo }) => holds(before.history, undo) && !holds(history, undo));
}

export function connect(): void {
  bridge.subscribe((update) => {
    const before = getState().snapshot;
    const root = update.place && 'path' in update.place ? update.place.path : undefined;
    const isAnother = root !== undefined && root !== rootOf(getState());
    const place = isAnother && { ...FRESH_LIST, view: undefined, notices: [], ...placeKeptFor(root) };
    setState({ ...place, snapshot: applyUpdate(before, update), ready: true });
    dismissOutdated(before, getState().snapshot);
    notifyOfNewProblems(before, update);
  });
  const reportVisibility = (): void => void bridge.request('setHidden', { hidden: document.hidden });
  document.addEventListener('visibilitychange', reportVisibility);
  reportVisibility();
}
