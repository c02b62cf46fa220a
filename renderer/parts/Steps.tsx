import { Copy, FileOutput } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Step } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { copy } from '../state/actions';
import { exportBeside } from '../state/export';
import { ChangeButton } from './ChangeButton';

function OneStep({ step: { says, code, exports } }: { step: Step }): ReactNode {
  // A notice would lie behind the dialog in which this may be.
  const [outcome, setOutcome] = useState<Awaited<ReturnType<typeof exportBeside>>>();
  const shown = code.split('\n').map(printable).join('\n');
  return (
    <div className="advice">
      <p>{printable(says)}</p>
      <pre>{shown}</pre>
      <div className="advice-buttons">
        {exports && (!outcome || outcome.failed) && (
          <ChangeButton className="primary" onPress={() => exportBeside(exports).then(setOutcome)}>
            <FileOutput size={14} aria-hidden /> Write the copy
          </ChangeButton>
        )}
        <button aria-label={`Copy: ${printable(says)}`} onClick={() => void copy(shown, 'it')}>
          <Copy size={14} aria-hidden /> Copy
        </button>
      </div>
      {outcome && <p className={outcome.failed ? 'bad' : 'good'}>{printable(outcome.text)}</p>}
    </div>
  );
}

/** What to type, or to press, to get past a load that fails. */
export function Steps({ steps }: { steps: Step[] }): ReactNode {
  return steps.map((step) => <OneStep key={step.code} step={step} />);
}
