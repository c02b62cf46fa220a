import { useVirtualizer } from '@tanstack/react-virtual';
import { useEffect, useRef, type ComponentProps, type CSSProperties, type ReactNode } from 'react';

interface Props<T> extends Omit<ComponentProps<'div'>, 'children'> {
  rows: T[];
  rowHeight: number;
  /** The index of a row to keep in view. */
  current?: number;
  children: (row: T, style: CSSProperties, index: number) => ReactNode;
}

/** Draws only the rows that are in view. */
export function VirtualList<T>({
  rows,
  rowHeight,
  current = -1,
  children,
  className = '',
  ...rest
}: Props<T>): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  // eslint-disable-next-line react-hooks/incompatible-library -- nothing here is memoised
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 6,
  });
  useEffect(() => {
    if (current >= 0) virtualizer.scrollToIndex(current);
  }, [current, virtualizer]);
  return (
    <div {...rest} ref={scroller} className={`virtual ${className}`}>
      <div role="presentation" style={{ height: virtualizer.getTotalSize() }}>
        {virtualizer
          .getVirtualItems()
          .map(({ index, start }) => children(rows[index] as T, { top: start, height: rowHeight }, index))}
      </div>
    </div>
  );
}
