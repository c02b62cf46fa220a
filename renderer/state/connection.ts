import type { Change } from '../../app/model/results/changes';
import { applyUpdate, type Snapshot } from '../../app/model/protocol/snapshot';
import { bridge } from './bridge';
import { notifyOfChanges, notifyOfStalls } from './notifications';
import { placeKeptFor } from './place';
import { dismiss, FRESH_LIST, getState, rootOf, setState, type Notice } from './store';

/** An error goes with its outage, and an offer to undo with its change. */
function dismissOutdated(before: Snapshot, { trouble, history }: Snapshot): void {
  if (before.trouble !== null && trouble === null) dismiss(({ isOutage }) => isOutage === true);
  if (before.history === history) return;
  const holds = (changes: Change[], { undo, runs }: Notice): boolean =>
    changes.some(({ batch, run }) => batch === undo && (runs?.includes(run) ?? true));
  dismiss((notice) => holds(before.history, notice) && !holds(history, notice));
}

export function connect(): void {
  bridge.subscribe((update) => {
    const before = getState().snapshot;
    const root = update.place && 'path' in update.place ? update.place.path : undefined;
    const isAnother = root !== undefined && root !== rootOf(getState());
    const place = isAnother && {
      ...FRESH_LIST,
      view: undefined,
      currentRun: undefined,
      leftOut: new Set<string>(),
      notices: [],
      ...placeKeptFor(root),
    };
    setState({ ...place, snapshot: applyUpdate(before, update), ready: true });
    dismissOutdated(before, getState().snapshot);
    notifyOfChanges(before, update);
  });
  notifyOfStalls();
  const reportVisibility = (): void => void bridge.request('setHidden', { hidden: document.hidden });
  document.addEventListener('visibilitychange', reportVisibility);
  reportVisibility();
}
