import { useEffect, useMemo, useRef } from 'react';
import type { FolderReport } from '../../app/model/report';
import { comparerFor, narrow, type Rows } from '../model/rows';
import { useSorted } from '../model/use-sorted';
import { select, useStore } from '../state/store';

/** The rows of a run's list. When the current one goes, as after a fix, the row that takes its place becomes current. */
export function useRows(folder: FolderReport): Rows {
  const [filter, search] = [useStore((state) => state.filter), useStore((state) => state.search)];
  const [expanded, sort] = [useStore((state) => state.expanded), useStore((state) => state.sort)];
  const current = useStore((state) => state.current);
  const compare = useMemo(() => comparerFor(sort), [sort]);
  const sorted = useSorted(folder.items, compare);
  const rows = useMemo(() => narrow(sorted, { filter, search, expanded }), [sorted, filter, search, expanded]);

  const last = useRef<{ path: string; index: number }>(undefined);
  useEffect(() => {
    const index = rows.items.findIndex(({ path }) => path === current);
    if (current !== undefined && index >= 0) last.current = { path: current, index };
    else if (last.current && last.current.path === current && !sorted.some(({ path }) => path === current)) {
      const next = rows.items[Math.min(last.current.index, rows.items.length - 1)];
      if (next) select(next.path);
    }
  }, [rows, sorted, current]);
  return rows;
}
