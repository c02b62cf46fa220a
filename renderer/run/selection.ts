import type { KeyboardEvent, MouseEvent } from 'react';
import type { Fix } from '../../app/model/report';
import { fixesFor } from '../model/fixes';
import type { Rows } from '../model/rows';
import { proposeFixes } from '../state/actions';
import { indexAfterKey } from '../state/focus';
import { getState, isReadOnly, select, setState } from '../state/store';

export function expand(path: string, open: boolean): void {
  setState(({ expanded }) => ({ expanded: new Map(expanded).set(path, open) }));
}

function toggle(path: string): void {
  const selected = new Set(getState().selected);
  if (!selected.delete(path)) selected.add(path);
  setState({ selected, current: path });
}

/** With Shift, everything from the row that was selected first. */
function moveTo({ items }: Rows, index: number, extend: boolean): void {
  const path = items[index]?.path;
  const [anchor] = getState().selected;
  const from = items.findIndex((item) => item.path === anchor);
  if (path === undefined) return;
  if (!extend || from < 0) return select(path);
  const range = items.slice(Math.min(from, index), Math.max(from, index) + 1).map((item) => item.path);
  setState({ current: path, selected: new Set(from > index ? range.reverse() : range) });
}

export function onRowClick(rows: Rows, index: number, { ctrlKey, metaKey, shiftKey }: MouseEvent): void {
  if (ctrlKey || metaKey) toggle(rows.items[index]?.path ?? '');
  else moveTo(rows, index, shiftKey);
}

/** A selected row that a search or a filter hides is acted on by nothing. */
export const selectedAmong = ({ items }: Rows, selected: ReadonlySet<string>): string[] =>
  items.flatMap(({ path }) => (selected.has(path) ? path : []));

/** The fixes of the selected rows, or of the current one if it is not among them. */
function applySelected(rows: Rows, path: string, fixes: Map<string, Fix[]>): void {
  const state = getState();
  const chosen = fixesFor(state.selected.has(path) ? selectedAmong(rows, state.selected) : [path], fixes);
  if (chosen.length > 0 && !state.isChanging && !isReadOnly(state)) proposeFixes(chosen);
}

export function onListKey(rows: Rows, index: number, fixes: Map<string, Fix[]>, event: KeyboardEvent): void {
  const { key, shiftKey, altKey, ctrlKey, metaKey } = event;
  if (altKey || (event.target !== event.currentTarget && (key === 'Enter' || key === ' '))) return;
  const item = rows.items[index];
  const next = indexAfterKey(event, index, rows.items.length, 'y');
  // With Ctrl the selection stays, so that Space can add a row that lies apart.
  if (next !== undefined && (ctrlKey || metaKey)) setState({ current: rows.items[next]?.path });
  else if (next !== undefined) moveTo(rows, next, shiftKey);
  else if (key === ' ' && item) toggle(item.path);
  else if (ctrlKey || metaKey) {
    if (key !== 'a') return;
    setState({ selected: new Set(rows.items.map(({ path }) => path)) });
  } else if (!item) return;
  else if (key === 'Escape') setState({ current: undefined, selected: new Set() });
  else if (key === 'ArrowLeft' && item.partOf) select(item.partOf);
  else if (key === 'ArrowLeft' || key === 'ArrowRight') expand(item.path, key === 'ArrowRight');
  else if (key === 'Enter') applySelected(rows, item.path, fixes);
  else return;
  event.preventDefault();
}
