import { FolderSearch, LoaderCircle } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import { sumOf } from '../../app/model/collections';
import { baseName } from '../../app/model/paths';
import { NOTHING_TO_ADD, type FolderReport, type Item } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { countOf, formatBytes, formatNumber, sentences } from '../../app/text/wording';
import { reclaimableBytes, staleTempFixes } from '../model/fixes';
import { countProblems, nameOf, sortedFolders, stateOf } from '../model/runs';
import { Message } from '../parts/Message';
import { VirtualList } from '../parts/VirtualList';
import { RunMark } from '../parts/marks';
import { DeleteTemps } from '../run/DeleteTemps';
import { chooseFolder } from '../state/actions';
import { rootOf, show, useStore } from '../state/store';

function headline(folders: FolderReport[]): string {
  const runs = folders.flatMap(({ run }) => run ?? []);
  const stuck = runs.filter(({ state }) => state === 'unresumable' || state === 'attention').length;
  const all = countOf(runs.length, 'run');
  if (runs.length === 0) return 'No training runs here';
  if (stuck > 0) return `${formatNumber(stuck)} of ${all} ${stuck === 1 ? 'needs' : 'need'} attention before a restart`;
  return runs.every(({ state }) => state === 'ready') ? `${all}, ready to resume` : `${all}, not all settled yet`;
}

const closedIn = ({ items }: FolderReport): Item[] =>
  items.filter(({ kind, status }) => kind === 'folder' && status === 'unreadable');

function describeWithoutRun(folder: FolderReport): string {
  // What could not be read may be a run's.
  const unread = folder.items.find(({ status }) => status === 'unreadable');
  if (unread) return `${baseName(unread.path)}: ${unread.reason}`;
  return `Not a run. It has ${countOf(countProblems(folder), 'problem')}.`;
}

function describe(folder: FolderReport): string {
  const { run, pending } = folder;

  if (!run) return pending ? 'Checking…' : describeWithoutRun(folder);
  if (run.state === 'ready') return sentences(run.verdict, run.detail !== NOTHING_TO_ADD && run.detail);
  return run.restart.outcome === 'loads' ? `${run.verdict} ${run.detail}` : run.restart.summary;
}

export function Overview(): ReactNode {
  const folders = useStore(({ snapshot }) => snapshot.folders);
  const isScanning = useStore(({ snapshot }) => snapshot.activity?.task === 'scan');
  const root = useStore(rootOf);
  const rows = useMemo(() => sortedFolders(folders), [folders]);
  if (rows.length === 0 && isScanning) return <Message icon={LoaderCircle} title="Looking for checkpoints" busy />;
  if (rows.length === 0) {
    return (
      <Message icon={FolderSearch} title="No checkpoints here">
        <p>Nothing in this folder or below it is a checkpoint. If a job saves one, it will show up by itself.</p>
        <button onClick={chooseFolder}>Open another folder…</button>
      </Message>
    );
  }
  const reclaimable = sumOf(rows, reclaimableBytes);
  const closed = sumOf(rows, (row) => closedIn(row).length);
  return (
    <>
      <div className="heading">
        <div>
          <h1>{isScanning ? `Checking: ${countOf(rows.length, 'folder')} so far` : headline(rows)}</h1>
          <p className="muted">
            {sentences(
              `${countOf(sumOf(rows, countProblems), 'problem')} ${isScanning ? 'so far' : 'in all'}.`,
              closed > 0 && `${countOf(closed, 'folder')} could not be read, and may hold more runs.`,
              reclaimable > 0 &&
                `The recommended fixes would reclaim ${formatBytes(reclaimable)}, once the trash is emptied.`,
            )}
          </p>
        </div>
        <DeleteTemps fixes={rows.flatMap(staleTempFixes)} />
      </div>
      <VirtualList rows={rows} rowHeight={58} className="cards">
        {(folder, style) => (
          <button
            key={folder.path}
            className="line"
            style={style}
            onClick={() => show({ shows: 'folder', path: folder.path })}
          >
            <RunMark state={stateOf(folder)} size={18} />
            <span className="two">
              <span className="clip">
                <strong>{nameOf(folder.path, folders, root)}</strong>{' '}
                <span className="muted">{folder.run?.writer}</span>
              </span>
              <span className="clip muted">{printable(describe(folder))}</span>
            </span>
            {reclaimableBytes(folder) > 0 && (
              <span className="muted">{formatBytes(reclaimableBytes(folder))} to reclaim</span>
            )}
          </button>
        )}
      </VirtualList>
    </>
  );
}
