import { allOf } from '../../app/model/collections';
import { isWithin } from '../../app/model/files/paths';
import type { Snapshot } from '../../app/model/protocol/snapshot';
import type { SaveFate } from '../../app/model/results/prune';
import { countOf, formatNumber, sentences } from '../../app/text/wording';
import { getState, notify, rootOf, useStore, type Notice, type State } from './store';

/** A prune that gave no result may have done part of its work. The folder then tells how far it came. */

const LOST = 'The connection was lost during pruning.';

interface CutOffPruning {
  going: SaveFate[];
  forGood: boolean;
  /** As it was when the pruning was asked for. */
  before: State;
  failure: string;
}

/** The watcher starts when the first scan has ended, and the trash has been listed by then. */
const isUpToDate = ({ trouble, watching, activity }: Snapshot): boolean => !trouble && !!watching && !activity;

/** Nothing if the failure says all that is known. */
function accountOf(
  pruning: CutOffPruning,
  { folders, trash, history }: Snapshot,
  wasLost: boolean,
): Notice | undefined {
  const { going, forGood, before, failure } = pruning;
  const listed = new Set(allOf([...folders.values()], ({ items }) => items.map(({ path }) => path)));
  const older = new Set(before.snapshot.trash.map(({ id }) => id));
  const trashed = new Set(trash.filter(({ id }) => !older.has(id)).map(({ from }) => from));
  const gone = going.filter(({ path }) => !listed.has(path));
  const pruned = forGood ? gone : going.filter(({ paths }) => paths.some((path) => trashed.has(path)));
  if (pruned.length === 0 && !wasLost) return undefined;

  const cause = wasLost ? LOST : failure;
  const outOf = ({ length }: SaveFate[]): string => `${formatNumber(length)} of ${countOf(going.length, 'save')}`;
  if (gone.length + pruned.length === 0) return { text: `${cause} No save was pruned.`, failed: true };
  // A job may have removed some, so only what the trash holds is said to be there.
  if (forGood || pruned.length === 0) return { text: `${cause} Gone since then: ${outOf(gone)}.`, failed: true };
  const known = new Set(before.snapshot.history.map(({ batch }) => batch));
  const own = history.findLast(({ batch, run }) => !known.has(batch) && pruned.some(({ path }) => isWithin(path, run)));
  return { text: `${cause} ${outOf(pruned)} went to the trash.`, failed: true, undo: own?.batch };
}

/** Tells what was done as soon as that is known, and corrects it if an engine that was cut off finishes its step later. */
export function accountForPruning(pruning: CutOffPruning): void {
  let wasLost = false;
  let told: Notice | undefined;
  const look = (state: State, earlier?: State): void => {
    const { snapshot, notices, isChanging } = state;
    const isElsewhere = snapshot.place.phase === 'open' && rootOf(state) !== rootOf(pruning.before);
    // The next change has its own account, unless it is only tried while the connection is still down.
    const hasMovedOn = isChanging && earlier?.isChanging === false && snapshot.trouble === null;
    if (isElsewhere || hasMovedOn || (told && !notices.includes(told))) return stop();
    if (snapshot === earlier?.snapshot) return;
    if (snapshot.trouble !== null && !wasLost && !told) {
      wasLost = true;
      const text = sentences(LOST, 'Some saves may have gone. How many is told here once it is back.');
      return notify({ text, failed: true });
    }
    const account = isUpToDate(snapshot) ? accountOf(pruning, snapshot, wasLost) : undefined;
    if (account && (account.text !== told?.text || account.undo !== told.undo)) notify((told = account));
  };
  const stop = useStore.subscribe(look);
  look(getState());
}
