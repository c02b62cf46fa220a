import { create } from 'zustand';
import { parentPath } from '../../app/model/files/paths';
import { EMPTY_SNAPSHOT, type Snapshot } from '../../app/model/protocol/snapshot';
import { type Fix, type FolderReport, type Status } from '../../app/model/report';
import type { TypedRules } from '../model/prune-rules';
import type { Sort } from '../model/rows';
import type { RunSort } from '../model/run-rows';
import { listedFolders, nameOf } from '../model/runs';

export type View =
  { shows: 'overview' | 'history' | 'trash' } | { shows: 'folder'; path: string } | { shows: 'space'; run?: string };

export interface Question {
  title: string;
  paragraphs: string[];
  /** What it would apply. */
  fixes?: Fix[];
  /** A long list, which is shown on request. */
  list?: { label: string; entries: string[] };
  /** Absent if there is only something to read. */
  confirm?: string;
  /** It cannot be undone. */
  final?: boolean;
  onConfirm?(): void;
}

export type DialogName = 'folders' | 'explain' | 'report' | 'settings' | 'shortcuts' | 'mend-all';

export interface Notice {
  text: string;
  failed?: boolean;
  /** A new notice replaces the one of its topic, so that a fix does not hide what a check has found. */
  topic?: 'check';
  /** It goes when the storage or the server is back. */
  isOutage?: boolean;
  /** It stays until it is dismissed. */
  stays?: boolean;
  /** The batch that its Undo button takes back. */
  undo?: string;
  /** The runs that it is about. */
  runs?: string[];
}

interface ListState {
  filter?: Status;
  search: string;
  /** The row whose details are shown. */
  current?: string;
  selected: ReadonlySet<string>;
  /** Folder checkpoints that the user has opened or closed. */
  expanded: ReadonlyMap<string, boolean>;
}

export interface State extends ListState {
  snapshot: Snapshot;
  /** Whether the host has spoken yet. */
  ready: boolean;
  /** Absent until the user chooses. */
  view?: View;
  sort: Sort;
  dialog?: DialogName;
  question?: Question;
  notices: Notice[];
  runSort: RunSort;
  /** The overview's row. It is the run that was opened last, until the keys move it. */
  currentRun?: string;
  /** The runs whose ticks have been taken off in Mend all. */
  leftOut: ReadonlySet<string>;
  /** What was last pasted into "Paste an error". */
  pastedLog: string;
  typedRules: TypedRules;
  /** A change has been asked for, and has not been answered yet. */
  isChanging: boolean;
  /** The ids of the fixes that are being applied. */
  applying: ReadonlySet<string>;
}

export const FRESH_LIST: ListState = {
  filter: undefined,
  search: '',
  current: undefined,
  selected: new Set(),
  expanded: new Map(),
};

export const useStore = create<State>(() => ({
  ...FRESH_LIST,
  snapshot: EMPTY_SNAPSHOT,
  ready: false,
  sort: { by: 'modified', descending: true },
  applying: new Set(),
  notices: [],
  runSort: { by: 'standing', descending: false },
  leftOut: new Set(),
  pastedLog: '',
  typedRules: {},
  isChanging: false,
}));

export const { getState, setState } = useStore;

/** The folder on show: the chosen one, or the only one. */
export function shownFolder({ view, snapshot: { folders } }: State): FolderReport | undefined {
  if (view) return view.shows === 'folder' ? folders.get(view.path) : undefined;
  const [only, other] = listedFolders(folders);
  return other ? undefined : only;
}

export const isReadOnly = ({ snapshot: { place } }: State): boolean => place.phase === 'open' && place.readOnly;

export const isSavedReport = ({ snapshot: { place } }: State): boolean => place.phase === 'open' && !!place.saved;

export const rootOf = ({ snapshot: { place } }: State): string => (place.phase === 'none' ? '' : place.path);

export function notify(notice: Notice): void {
  setState(({ notices }) => ({ notices: [...notices.filter(({ topic }) => topic !== notice.topic), notice] }));
}

export function dismiss(isSpent: (notice: Notice) => boolean): void {
  setState(({ notices }) => ({ notices: notices.filter((notice) => !isSpent(notice)) }));
}

/**
 * The notices that stay when the user goes to a view. One about other runs would seem to be about this one, and so
 * would any offer to undo.
 */
export function noticesFor(view: View | undefined): Notice[] {
  const state = getState();
  const run = shownFolder({ ...state, view })?.path;
  if (run !== undefined && run === shownFolder(state)?.path) return state.notices;
  return state.notices
    .filter(({ runs }) => run === undefined || (runs?.includes(run) ?? true))
    .flatMap((notice) => (notice.undo === undefined ? notice : notice.failed ? { ...notice, undo: undefined } : []));
}

export function show(view: View): void {
  setState({
    ...FRESH_LIST,
    view,
    notices: noticesFor(view),
    ...(view.shows === 'folder' && { currentRun: view.path }),
  });
}

export const nameOfRun = (folder: string): string => nameOf(folder, getState().snapshot.folders, rootOf(getState()));

/** Returns a way to tell of something in the run that is on show now, though the user may have gone on by then. */
export function notifierHere(): (notice: Notice) => void {
  const { folders } = getState().snapshot;
  const run = listedFolders(folders).length > 1 ? shownFolder(getState())?.path : undefined;
  const name = run !== undefined && nameOfRun(run);
  return (notice) =>
    notify(
      run === undefined || notice.isOutage ? notice : { ...notice, text: `In ${name}: ${notice.text}`, runs: [run] },
    );
}

export function select(path: string): void {
  setState({ current: path, selected: new Set([path]) });
}

/** Shows an item wherever it is, whatever filter was hiding it. */
export function goTo(folder: string, path: string): void {
  const item = getState()
    .snapshot.folders.get(folder)
    ?.items.find((one) => one.path === path);
  const expanded = new Map(getState().expanded);
  if (item?.partOf) expanded.set(item.partOf, true);
  show({ shows: 'folder', path: folder });
  setState({ dialog: undefined, expanded });
  select(item || !path.includes('/') ? path : parentPath(path));
}
