import { useState, type ReactNode } from 'react';
import { formatNumber } from '../../app/text/wording';

const [FIRST_ROWS, MORE_ROWS] = [200, 2000];

/** Draws the first of many rows, and the rest when they are asked for. */
export function More<T>({ rows, children }: { rows: T[]; children: (shown: T[]) => ReactNode }): ReactNode {
  const [count, setCount] = useState(FIRST_ROWS);
  const left = rows.length - count;
  return (
    <>
      {children(rows.slice(0, count))}
      {left > 0 && (
        <button className="link" onClick={() => setCount(count + MORE_ROWS)}>
          Show {left > MORE_ROWS ? `${formatNumber(MORE_ROWS)} more of` : 'the other'} {formatNumber(left)}
        </button>
      )}
    </>
  );
}
