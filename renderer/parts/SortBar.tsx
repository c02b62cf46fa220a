import { ArrowDown, ArrowUp } from 'lucide-react';
import type { KeyboardEvent, ReactNode } from 'react';
import { indexAfterKey } from '../state/focus';

interface Props<Key> {
  className: string;
  columns: [key: Key, label: string][];
  classOf: (key: Key) => string;
  largestFirst: Key[];
  sort: { by: Key; descending: boolean };
  onSort: (sort: { by: Key; descending: boolean }) => void;
}

function moveFocus(event: KeyboardEvent): void {
  const buttons = [...event.currentTarget.children] as HTMLElement[];
  buttons[indexAfterKey(event, buttons.indexOf(event.target as HTMLElement), buttons.length, 'x') ?? -1]?.focus();
}

/** A table's headings. They are one stop for Tab, and the arrow keys move along them. */
export function SortBar<Key extends string>({
  className,
  columns,
  classOf,
  largestFirst,
  sort,
  onSort,
}: Props<Key>): ReactNode {
  const Arrow = sort.descending ? ArrowDown : ArrowUp;
  return (
    <div className={`${className} head`} role="toolbar" aria-label="Sort by" onKeyDown={moveFocus}>
      {columns.map(([by, label]) => (
        <button
          key={by}
          className={`plain ${classOf(by)}`}
          tabIndex={by === sort.by ? 0 : -1}
          aria-pressed={by === sort.by}
          onClick={() => onSort({ by, descending: by === sort.by ? !sort.descending : largestFirst.includes(by) })}
        >
          {label} {by === sort.by && <Arrow size={12} aria-hidden />}
        </button>
      ))}
    </div>
  );
}
