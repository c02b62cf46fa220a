import { useMemo, type ReactNode } from 'react';
import type { FolderReport } from '../../app/model/report';
import { Details } from '../details/Details';
import { fixesByItem } from '../model/fixes';
import { nameOf } from '../model/runs';
import { ResizablePane } from '../parts/ResizablePane';
import { rootOf, useStore } from '../state/store';
import { Choices } from './Choices';
import { FileList } from './FileList';
import { ListTools } from './ListTools';
import { Timeline } from './Timeline';
import { VerdictCard } from './VerdictCard';

export function RunView({ folder }: { folder: FolderReport }): ReactNode {
  const name = useStore((state) => nameOf(folder.path, state.snapshot.folders, rootOf(state)));
  const current = useStore((state) => state.current);
  const fixes = useMemo(() => fixesByItem(folder.fixes), [folder.fixes]);
  const item = useMemo(() => folder.items.find(({ path }) => path === current), [folder.items, current]);
  return (
    <>
      <main className="run">
        <div className="answer">
          <h1 className="clip">
            {name}
            {folder.run && <small>{folder.run.writer ?? 'framework unknown'}</small>}
          </h1>
          <VerdictCard folder={folder} />
          <Choices folder={folder} />
          {folder.run && <Timeline folder={folder} run={folder.run} />}
        </div>
        <ListTools folder={folder} fixes={fixes} />
        <FileList folder={folder} fixes={fixes} />
      </main>
      {item && (
        <ResizablePane setting="detailsWidth" label="Details">
          <Details key={item.path} item={item} folder={folder} fixes={fixes.get(item.path) ?? []} />
        </ResizablePane>
      )}
    </>
  );
}
