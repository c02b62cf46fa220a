import type { ReactNode } from 'react';
import type { Run } from '../../app/model/report';
import { CONFIG_FILE } from '../../app/model/run-config';
import { describeSeries, groundsOf } from '../../app/text/grounds';
import { printable } from '../../app/text/printable';
import { listOf, sentences } from '../../app/text/wording';
import { Basis } from '../parts/marks';
import { confirmDeclare } from '../state/actions';
import { isReadOnly, useStore } from '../state/store';

const MOST_SERIES_LISTED = 6;

/** What the verdict rests on, with the line that would settle each guess. */
export function Grounds({ run }: { run: Run }): ReactNode {
  const readOnly = useStore(isReadOnly);
  const series = describeSeries(run);
  return (
    <ul className="grounds" aria-label="What this rests on">
      {series.length > 0 && (
        <li className="muted">The newest of each series: {printable(listOf(series, MOST_SERIES_LISTED))}.</li>
      )}
      {groundsOf(run).map(({ subject, basis, why, settledBy }) => (
        <li key={subject}>
          <Basis basis={basis} /> <span className="muted">{printable(sentences(`${subject}.`, why))}</span>{' '}
          {settledBy && <code>{printable(settledBy)}</code>}{' '}
          {settledBy && !readOnly && (
            <button className="link" onClick={() => confirmDeclare(run.path, settledBy)}>
              Add to {CONFIG_FILE}…
            </button>
          )}
        </li>
      ))}
    </ul>
  );
}
