import { useState, type ReactNode } from 'react';
import { sumOf } from '../../app/model/collections';
import { roomOf } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { countOf, formatBytes, formatNumber, listOf } from '../../app/text/wording';
import { needsSomething, sortedFolders } from '../model/runs';
import { ChangeButton } from '../parts/ChangeButton';
import { Disclosure } from '../parts/Disclosure';
import { FixList, FixSummary } from '../parts/FixList';
import { applyFixes } from '../state/actions';
import { getState, nameOfRun, setState, useStore } from '../state/store';
import { closeDialog, Dialog } from './Dialog';

const MOST_LISTED = 6;

/** It shows the fixes as they were when it opened, so that nothing is applied that was not seen. */
export function MendAll(): ReactNode {
  const [folders] = useState(() => sortedFolders(getState().snapshot.folders));
  const leftOut = useStore((state) => state.leftOut);
  const plans = folders.map((folder) => ({ folder, fixes: folder.fixes.filter(({ recommended }) => recommended) }));
  const chosen = plans.filter(({ folder, fixes }) => fixes.length > 0 && !leftOut.has(folder.path));
  const fixes = chosen.flatMap((plan) => plan.fixes);
  const beyondHelp = plans.filter((plan) => plan.fixes.length === 0 && plan.folder.run && needsSomething(plan.folder));
  const toggle = (path: string): void => {
    const next = new Set(leftOut);
    if (!next.delete(path)) next.add(path);
    setState({ leftOut: next });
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
              {own.slice(0, MOST_LISTED).map((fix) => (
                <FixSummary key={fix.id} fix={fix} />
              ))}
              {own.length > MOST_LISTED && (
                <Disclosure label={`And ${formatNumber(own.length - MOST_LISTED)} more`}>
                  <FixList fixes={own.slice(MOST_LISTED)} />
                </Disclosure>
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
