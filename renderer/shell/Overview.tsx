import { FolderSearch, LoaderCircle, Wrench } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import { sumOf } from '../../app/model/collections';
import type { FolderReport } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { headlineOf } from '../../app/text/reports/run-table';
import { describeFullDisk } from '../../app/text/space';
import { countOf, formatBytes, sentences } from '../../app/text/wording';
import { reclaimableBytes, staleTempFixes } from '../model/fixes';
import { compareRows, toRunRow } from '../model/run-rows';
import { countProblems, listedFolders, nameOf } from '../model/runs';
import { useNow } from '../parts/Age';
import { ChangeButton } from '../parts/ChangeButton';
import { Message } from '../parts/Message';
import { DeleteTemps } from '../run/DeleteTemps';
import { chooseFolder } from '../state/actions';
import { run } from '../state/commands';
import { ask } from '../state/requests';
import { isSavedReport, nameOfRun, rootOf, useStore } from '../state/store';
import { RunTable } from './RunTable';

const countClosed = ({ items }: FolderReport): number =>
  items.filter(({ kind, status }) => kind === 'folder' && status === 'unreadable').length;

function NothingFound(): ReactNode {
  const emptyBecause = useStore(({ snapshot }) => snapshot.emptyBecause);
  const isFile = useStore(({ snapshot: { place } }) => place.phase === 'open' && place.file !== undefined);
  return (
    <Message icon={FolderSearch} title={isFile ? 'That is no checkpoint' : 'No checkpoints here'}>
      <p>
        {printable(emptyBecause ?? 'Nothing in this folder or below it is a checkpoint.')}
        {!isFile && ' If a job saves one, it will show up by itself.'}
      </p>
      <button onClick={chooseFolder}>Open another folder…</button>
    </Message>
  );
}

function Summary({ folders, isScanning }: { folders: FolderReport[]; isScanning: boolean }): ReactNode {
  const isSaved = useStore(isSavedReport);
  const [reclaimable, closed] = useMemo(
    () => [sumOf(folders, reclaimableBytes), sumOf(folders, countClosed)],
    [folders],
  );
  const problems = sumOf(folders, countProblems);
  const unsought = folders.filter(({ run }) => run?.job && !run.job.logSought).length;
  return (
    <p className="muted">
      {sentences(
        problems > 0 || isScanning
          ? `${countOf(problems, 'problem')} ${isScanning ? 'so far' : 'in all'}.`
          : 'No file is damaged.',
        closed > 0 && `${countOf(closed, 'folder')} could not be read, and may hold more runs.`,
        reclaimable > 0 &&
          `The recommended fixes would reclaim ${formatBytes(reclaimable)}, once the trash is emptied.`,
      )}{' '}
      {unsought > 0 && !isScanning && !isSaved && (
        <button className="link" onClick={() => void ask('readLogs', {})}>
          Read the logs of {countOf(unsought, 'more run')}
        </button>
      )}
    </p>
  );
}

function FullDisk({ folders }: { folders: FolderReport[] }): ReactNode {
  const space = useStore(({ snapshot }) => snapshot.space);
  const runs = folders.flatMap(({ path, run }) => (run ? { ...run, name: nameOfRun(path) } : []));
  const text = describeFullDisk(runs, space);
  return text && <p className="bad">{text}</p>;
}

export function Overview(): ReactNode {
  const all = useStore(({ snapshot }) => snapshot.folders);
  const isScanning = useStore(({ snapshot }) => snapshot.activity?.task === 'scan');
  const [root, sort, isSaved] = [useStore(rootOf), useStore((state) => state.runSort), useStore(isSavedReport)];
  const now = useNow();
  const folders = useMemo(() => listedFolders(all), [all]);
  const rows = useMemo(
    () =>
      folders
        .map((folder) => toRunRow(folder, nameOf(folder.path, all, root), isSaved ? undefined : now))
        .sort(compareRows(sort)),
    [folders, all, root, isSaved, now, sort],
  );
  const temps = useMemo(() => folders.flatMap(staleTempFixes), [folders]);
  if (rows.length === 0)
    return isScanning ? <Message icon={LoaderCircle} title="Looking for checkpoints" busy /> : <NothingFound />;
  return (
    <>
      <div className="heading">
        <div>
          <h1>
            {isScanning
              ? `Checking: ${countOf(rows.length, 'folder')} so far`
              : headlineOf(rows.flatMap(({ standing }) => standing ?? []))}
          </h1>
          <Summary folders={folders} isScanning={isScanning} />
          <FullDisk folders={folders} />
        </div>
        <DeleteTemps fixes={temps} />
        {folders.some(({ fixes }) => fixes.some(({ recommended }) => recommended)) && (
          <ChangeButton className="primary" onPress={() => run('mend-all')}>
            <Wrench size={14} aria-hidden /> Mend all…
          </ChangeButton>
        )}
      </div>
      <RunTable rows={rows} />
    </>
  );
}
