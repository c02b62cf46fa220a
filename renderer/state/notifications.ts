import type { Update } from '../../app/model/protocol/api';
import type { Snapshot } from '../../app/model/protocol/snapshot';
import { findNews, type Seen } from '../../app/text/jobs/troubles';
import { printable } from '../../app/text/printable';
import { titleOf } from '../model/runs';
import { getState, goTo, rootOf } from './store';

/** The system's notifications, for the same events that `watch` prints. */

const CLOCK_MS = 30_000;

const seenIn = new Map<string, Seen>();

function look(paths: Iterable<string>, isNews: boolean): void {
  const { folders, space, preferences } = getState().snapshot;
  const mayNotify = isNews && preferences.notifications && window.Notification?.permission === 'granted';
  for (const path of paths) {
    const report = folders.get(path);
    if (!report) continue;
    const { news, seen } = findNews(report, seenIn.get(path) ?? [], space, Date.now());
    seenIn.set(path, seen);
    for (const { kind, summary, item } of mayNotify ? news : []) {
      const title = `${titleOf(path, rootOf(getState()))} ${kind.replace('-', ' ')}`;
      new Notification(title, { body: printable(summary), tag: `${path} ${kind}` }).onclick = () => {
        window.focus();
        goTo(path, item ?? path);
      };
    }
  }
}

/** What a scan or a fix of the user's own turns up is no news. */
export function notifyOfChanges(before: Snapshot, { changes = [], reset, activity, space }: Update): void {
  if (reset) seenIn.clear();
  const isOwnDoing = reset || !before.watching || before.activity !== null || activity;
  look(space ? getState().snapshot.folders.keys() : changes.map(({ path }) => path), !isOwnDoing);
}

/** A job stalls by the clock alone, with no update. */
export function notifyOfStalls(): void {
  setInterval(() => {
    const { folders, watching, trouble } = getState().snapshot;
    if (watching && trouble === null) look(folders.keys(), true);
  }, CLOCK_MS);
}
