import { useEffect, useMemo, type ReactNode } from 'react';
import type { FolderReport } from '../../app/model/report';
import { Details } from '../details/Details';
import { fixesByItem } from '../model/fixes';
import { nameOf } from '../model/runs';
import { Name } from '../parts/Name';
import { ResizablePane } from '../parts/ResizablePane';
import { bridge } from '../state/bridge';
import { rootOf, useStore } from '../state/store';
import { Choices } from './Choices';
import { FileList } from './FileList';
import { ListTools } from './ListTools';
import { Timeline } from './Timeline';
import { useRows } from './use-rows';
import { useSteadyList } from './use-steady-list';
import { VerdictCard } from './VerdictCard';

const READ_LOG_EVERY_MS = 10_000;

/** Has the run's log read while it is on show. No watcher tells of a log, since most are written all the time. */
function useLogOf({ path, run }: FolderReport): void {
  const isRun = run !== undefined;
  useEffect(() => {
    if (!isRun) return undefined;
    const read = (): void => {
      if (!document.hidden) void bridge.request('readLogs', { runs: [path] });
    };
    const timer = setInterval(read, READ_LOG_EVERY_MS);
    read();
    return () => clearInterval(timer);
  }, [path, isRun]);
}

export function RunView({ folder }: { folder: FolderReport }): ReactNode {
  const name = useStore((state) => nameOf(folder.path, state.snapshot.folders, rootOf(state)));
  const current = useStore((state) => state.current);
  const fixes = useMemo(() => fixesByItem(folder.fixes), [folder.fixes]);
  const item = useMemo(() => folder.items.find(({ path }) => path === current), [folder.items, current]);
  const rows = useRows(folder);
  const main = useSteadyList();
  useLogOf(folder);
  return (
    <>
      <main ref={main} className="run">
        <div className="answer">
          <h1 className="title">
            <Name text={name} />
            {folder.run && <small>{folder.run.framework ?? 'framework unknown'}</small>}
          </h1>
          <VerdictCard folder={folder} />
          <Choices folder={folder} />
          {folder.run && <Timeline folder={folder} run={folder.run} />}
        </div>
        <ListTools folder={folder} rows={rows} fixes={fixes} />
        <FileList folder={folder} rows={rows} fixes={fixes} />
      </main>
      {item && (
        <ResizablePane setting="detailsWidth" label="Details">
          <Details key={item.path} item={item} folder={folder} fixes={fixes.get(item.path) ?? []} />
        </ResizablePane>
      )}
    </>
  );
}
