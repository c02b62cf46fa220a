import { create } from 'zustand';
import type { FolderReport, Status } from '../../app/model/report';
import { EMPTY_SNAPSHOT, type Snapshot } from '../../app/model/snapshot';
import type { Sort } from '../model/rows';
import { listedFolders } from '../model/runs';

export type View = { shows: 'overview' } | { shows: 'trash' } | { shows: 'folder'; path: string };

export interface Question {
  title: string;
  paragraphs: string[];
  confirm: string;
  /** It cannot be undone. */
  final?: boolean;
  onConfirm(): void;
}

export type DialogName = 'folders' | 'explain' | 'report' | 'settings' | 'shortcuts';

export interface Notice {
  text: string;
  failed?: boolean;
  /** The batch that its Undo button takes back. */
  undo?: string;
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
  notice?: Notice;
  /** The ids of the fixes that are being applied. */
  applying: ReadonlySet<string>;
  /** For each folder, the batch that last mended it. */
  mended: ReadonlyMap<string, string>;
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
  mended: new Map(),
}));

export const { getState, setState } = useStore;

/** The folder on show: the chosen one, or the only one. */
export function shownFolder({ view, snapshot: { folders } }: State): FolderReport | undefined {
  if (view) return view.shows === 'folder' ? folders.get(view.path) : undefined;
  const [only, other] = listedFolders(folders);
  return other ? undefined : only;
}

export const isReadOnly = ({ snapshot: { place } }: State): boolean => place.phase === 'open' && place.readOnly;

export const rootOf = ({ snapshot: { place } }: State): string => (place.phase === 'none' ? '' : place.path);

export function show(view: View): void {
  setState({ ...FRESH_LIST, view });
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
  setState({ ...FRESH_LIST, view: { shows: 'folder', path: folder }, dialog: undefined, expanded });
  select(path);
}
