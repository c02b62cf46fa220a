import type { KeyboardEvent, MouseEvent } from 'react';
import type { Fix } from '../../app/model/report';
import type { Rows } from '../model/rows';
import { proposeFixes } from '../state/actions';
import { getState, isReadOnly, select, setState } from '../state/store';

const PAGE = 10;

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

export function onListKey(rows: Rows, index: number, fixes: Map<string, Fix[]>, event: KeyboardEvent): void {
  const { key, shiftKey, altKey, ctrlKey, metaKey, target, currentTarget } = event;
  if (altKey || target !== currentTarget) return;
  const item = rows.items[index];
  const by = { ArrowDown: 1, ArrowUp: -1, PageDown: PAGE, PageUp: -PAGE, End: Infinity, Home: -Infinity }[key];
  if (ctrlKey || metaKey) {
    if (key !== 'a') return;
    setState({ selected: new Set(rows.items.map(({ path }) => path)) });
  } else if (by) moveTo(rows, Math.max(0, Math.min(rows.items.length - 1, index + by)), shiftKey);
  else if (!item) return;
  else if (key === 'Escape') setState({ current: undefined, selected: new Set() });
  else if (key === ' ') toggle(item.path);
  else if (key === 'ArrowLeft' && item.partOf) select(item.partOf);
  else if (key === 'ArrowLeft' || key === 'ArrowRight') expand(item.path, key === 'ArrowRight');
  else if (key === 'Enter') {
    const fix = fixes.get(item.path)?.[0];
    if (fix && getState().applying.size === 0 && !isReadOnly(getState())) proposeFixes([fix]);
  } else return;
  event.preventDefault();
}
