import type { ReactNode } from 'react';
import { printable } from '../../app/text/printable';
import { Disclosure, Entries } from '../parts/Disclosure';
import { FixList } from '../parts/FixList';
import { useStore, type DialogName, type Question } from '../state/store';
import { closeDialog, Dialog } from './Dialog';
import { Explain } from './Explain';
import { FolderPicker } from './FolderPicker';
import { LoginPrompt } from './LoginPrompt';
import { MendAll } from './MendAll';
import { ReportDialog } from './ReportDialog';
import { SettingsDialog } from './SettingsDialog';
import { Shortcuts } from './Shortcuts';

const DIALOGS: Record<DialogName, () => ReactNode> = {
  folders: FolderPicker,
  explain: Explain,
  'mend-all': MendAll,
  report: ReportDialog,
  settings: SettingsDialog,
  shortcuts: Shortcuts,
};

function Confirmation({ question }: { question: Question }): ReactNode {
  const { fixes, list } = question;
  const confirm = (): void => {
    closeDialog();
    question.onConfirm?.();
  };
  return (
    <Dialog title={question.title}>
      {question.paragraphs.map((text, index) => (
        <p key={index}>{printable(text)}</p>
      ))}
      {(fixes ?? list) && (
        <div className="long" tabIndex={0} role="group" aria-label="In full">
          {fixes && <FixList fixes={fixes} />}
          {list && question.confirm === undefined && <Entries entries={list.entries} />}
          {list && question.confirm !== undefined && (
            <Disclosure label={list.label}>
              <Entries entries={list.entries} />
            </Disclosure>
          )}
        </div>
      )}
      {question.confirm !== undefined && (
        <div className="buttons">
          <button data-first-focus onClick={closeDialog}>
            Cancel
          </button>
          <button className={question.final ? 'danger' : 'primary'} onClick={confirm}>
            {question.confirm}
          </button>
        </div>
      )}
    </Dialog>
  );
}

export function Dialogs(): ReactNode {
  const [name, question] = [useStore((state) => state.dialog), useStore((state) => state.question)];
  const Shown = name && DIALOGS[name];
  const prompt = useStore(({ snapshot }) => snapshot.prompt);
  return (
    <>
      {question ? <Confirmation question={question} /> : Shown && <Shown />}
      {prompt && <LoginPrompt key={prompt.id} prompt={prompt} />}
    </>
  );
}
