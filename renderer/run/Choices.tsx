import { useMemo, useState, type ReactNode } from 'react';
import type { FolderReport } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { countOf } from '../../app/text/wording';
import { choicesOf, FIX_LABELS } from '../model/fixes';
import { FixButton } from '../parts/FixButton';
import { FixSummary } from '../parts/FixList';
import { applyFixes } from '../state/actions';

const MOST_ASKED = 2;

export function Choices({ folder }: { folder: FolderReport }): ReactNode {
  const choices = useMemo(() => choicesOf(folder), [folder]);
  const [showsAll, setShowsAll] = useState(false);
  const hidden = showsAll ? 0 : choices.length - MOST_ASKED;
  const asked = choices.slice(0, showsAll ? undefined : MOST_ASKED).map(({ question, options, otherwise, hint }) => (
    <section key={question} className="choice" aria-label={printable(question)}>
      <h2>{printable(question)}</h2>
      {hint && <p>{hint}</p>}
      <div className="sides">
        {options.map((fix) => (
          <div key={fix.id}>
            <FixSummary fix={fix} />
            <FixButton fixes={[fix]} apply={applyFixes}>
              {FIX_LABELS[fix.kind]}
            </FixButton>
          </div>
        ))}
        {otherwise !== undefined && (
          <div>
            <p>
              Or leave it as it is. <span className="muted">{printable(otherwise)}</span>
            </p>
          </div>
        )}
      </div>
    </section>
  ));
  return (
    <>
      {asked}
      {hidden > 0 && (
        <p>
          <button className="link" onClick={() => setShowsAll(true)}>
            Show {countOf(hidden, 'more question')}
          </button>
        </p>
      )}
    </>
  );
}
