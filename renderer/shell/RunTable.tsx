import { useEffect, type KeyboardEvent, type ReactNode } from 'react';
import { endingLabelOf } from '../../app/text/ending';
import { alarmsOf, labelOfEvent } from '../../app/text/events';
import { printable } from '../../app/text/printable';
import { explainJobState, progressOf } from '../../app/text/reports/run-table';
import { capitalised, formatBytes } from '../../app/text/wording';
import { describeFolder, type RunRow, type RunSort } from '../model/run-rows';
import { stateOf } from '../model/runs';
import { Age, useNow } from '../parts/Age';
import { RunName } from '../parts/RunName';
import { SortBar } from '../parts/SortBar';
import { VirtualList } from '../parts/VirtualList';
import { RunMark } from '../parts/marks';
import { focusPage, indexAfterKey } from '../state/focus';
import { setState, show, useStore } from '../state/store';

const COLUMNS: [RunSort['by'], string][] = [
  ['name', 'Run'],
  ['standing', 'Restart'],
  ['job', 'Job'],
  ['ended', 'Ended'],
  ['step', 'Step'],
  ['saved', 'Last save'],
  ['size', 'Size'],
  ['framework', 'Framework'],
];
const LARGEST_FIRST: RunSort['by'][] = ['step', 'saved', 'size'];

const JOB_TONES = { crashed: 'bad', stalled: 'warn', running: 'busy', idle: 'muted', finished: 'good' };
const STANDING_TONES = {
  'nothing intact': 'bad',
  'needs you': 'warn',
  'can be mended': 'warn',
  'not settled': 'busy',
  ready: 'muted',
};

function Header(): ReactNode {
  const sort = useStore((state) => state.runSort);
  return (
    <SortBar
      className="run-row"
      columns={COLUMNS}
      classOf={(by) => `${by}-column`}
      largestFirst={LARGEST_FIRST}
      sort={sort}
      onSort={(runSort) => setState({ runSort })}
    />
  );
}

function Cells({ row: { folder, name, standing, jobState }, now }: { row: RunRow; now: number }): ReactNode {
  const { run } = folder;
  const [event] = run && standing === 'needs you' ? alarmsOf(run) : [];
  const cell = (by: RunSort['by'], content: ReactNode, tone = 'muted', title?: string): ReactNode => (
    <span role="gridcell" className={`${by}-column clip ${tone}`} title={title && printable(title)}>
      {content}
    </span>
  );
  return (
    <>
      <span role="gridcell" className="name-column">
        <RunMark state={stateOf(folder)} />
        <strong>
          <RunName name={name} />
        </strong>
      </span>
      {cell(
        'standing',
        standing && capitalised(event ? labelOfEvent(event) : standing),
        standing && STANDING_TONES[standing],
      )}
      {cell(
        'job',
        jobState && capitalised(jobState),
        jobState && JOB_TONES[jobState],
        run && jobState && explainJobState(jobState, run, now),
      )}
      {cell('ended', run && capitalised(endingLabelOf(run)), '', run?.ended?.line)}
      {cell('step', run && progressOf(run))}
      {cell('saved', <Age time={run?.job?.lastSave} />)}
      {cell('size', run?.job && formatBytes(run.job.diskBytes))}
      {cell('framework', printable(run?.framework ?? ''), 'muted', run?.framework ?? undefined)}
      <span role="gridcell" className="verdict-column clip muted">
        {printable(describeFolder(folder))}
      </span>
    </>
  );
}

export function RunTable({ rows }: { rows: RunRow[] }): ReactNode {
  const now = useNow();
  const current = useStore((state) => state.currentRun);
  const at = rows.findIndex(({ folder }) => folder.path === current);
  useEffect(() => {
    if (document.activeElement === document.body) focusPage(false);
  }, []);
  const onKeyDown = (event: KeyboardEvent): void => {
    const next = indexAfterKey(event, at, rows.length, 'y');
    if (next !== undefined) setState({ currentRun: rows[next]?.folder.path });
    else if (event.key === 'Enter' && !event.ctrlKey && !event.metaKey && current !== undefined)
      show({ shows: 'folder', path: current });
  };
  return (
    <div className="runs">
      <Header />
      <VirtualList
        rows={rows}
        rowHeight={52}
        current={at}
        role="grid"
        tabIndex={0}
        data-keeps-focus="first"
        aria-label="Runs"
        aria-rowcount={rows.length}
        aria-activedescendant={at < 0 ? undefined : `run-${at}`}
        onKeyDown={onKeyDown}
      >
        {(row, style, index) => (
          <div
            key={row.folder.path}
            id={`run-${index}`}
            role="row"
            className={`run-row ${index === at ? 'current' : ''}`}
            style={style}
            data-run={row.folder.path}
            aria-rowindex={index + 1}
            onClick={() => show({ shows: 'folder', path: row.folder.path })}
          >
            <Cells row={row} now={now} />
          </div>
        )}
      </VirtualList>
    </div>
  );
}
