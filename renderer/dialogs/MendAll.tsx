import { useState, type ReactNode } from 'react';
import { sumOf } from '../../app/model/collections';
import { roomOf } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { countOf, formatBytes, formatNumber, listOf } from '../../app/text/wording';
import { sortedFolders, stateOf } from '../model/runs';
import { ChangeButton } from '../parts/ChangeButton';
import { applyFixes, nameOfRun } from '../state/actions';
import { getState } from '../state/store';
import { closeDialog, Dialog } from './Dialog';

const MOST_LISTED = 6;

/** It shows the fixes as they were when it opened, so that nothing is applied that was not seen. */
export function MendAll(): ReactNode {
  const [folders] = useState(() => sortedFolders(getState().snapshot.folders));
  const [leftOut, setLeftOut] = useState<ReadonlySet<string>>(new Set());
  const plans = folders.map((folder) => ({ folder, fixes: folder.fixes.filter(({ recommended }) => recommended) }));
  const chosen = plans.filter(({ folder, fixes }) => fixes.length > 0 && !leftOut.has(folder.path));
  const fixes = chosen.flatMap((plan) => plan.fixes);
  const beyondHelp = plans.filter(
    (plan) => plan.fixes.length === 0 && plan.folder.run && stateOf(plan.folder) !== 'ready',
  );
  const toggle = (path: string): void => {
    const next = new Set(leftOut);
    if (!next.delete(path)) next.add(path);
    setLeftOut(next);
  };
  const apply = (): void => {
    closeDialog();
    void applyFixes(fixes);
  };
  return (
    <Dialog title="Mend all">
      <ul className="plans" aria-label="Recommended fixes">
        {plans
          .filter((plan) => plan.fixes.length > 0)
          .map(({ folder: { path, run }, fixes: own }) => (
            <li key={path}>
              <label className="tick">
                <input type="checkbox" checked={!leftOut.has(path)} onChange={() => toggle(path)} />
                <strong>{nameOfRun(path)}</strong>
              </label>
              {own.slice(0, MOST_LISTED).map(({ id, summary }) => (
                <p key={id}>{printable(summary)}</p>
              ))}
              {own.length > MOST_LISTED && (
                <p className="muted">And {formatNumber(own.length - MOST_LISTED)} more, which the run lists.</p>
              )}
              {run?.trashWarning && <p className="warn">{printable(run.trashWarning)}</p>}
            </li>
          ))}
      </ul>
      <p className="muted">
        {fixes.length === 0
          ? 'There is no recommended fix to apply.'
          : `${formatBytes(sumOf(fixes, roomOf))} goes to the trash. Each run's change can be undone by itself, in the History.`}{' '}
        {beyondHelp.length > 0 &&
          `No fix is recommended for ${listOf(beyondHelp.map(({ folder }) => nameOfRun(folder.path)))}.`}
      </p>
      <div className="buttons">
        <button onClick={closeDialog}>Cancel</button>
        <ChangeButton className="primary" disabled={fixes.length === 0} onPress={apply}>
          Apply {countOf(fixes.length, 'fix', 'fixes')} in {countOf(chosen.length, 'run')}
        </ChangeButton>
      </div>
    </Dialog>
  );
}
