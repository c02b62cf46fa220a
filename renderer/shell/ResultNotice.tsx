import { X } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import type { KeptResult } from '../../app/model/protocol/api';
import { spellPlace } from '../../app/model/protocol/snapshot';
import { printable } from '../../app/text/printable';
import { TASK_NAMES, tellResult } from '../model/results';
import { ChangeButton } from '../parts/ChangeButton';
import { useStore } from '../state/store';
import { dismissResult, dropAbsentSums } from '../state/sums';

/** What a seal or a verification has found, in full. The host keeps it until it is dismissed. */
export function ResultNotice({ result }: { result: KeptResult }): ReactNode {
  const { summary, lines, olderSaves, hasProblems } = useMemo(() => tellResult(result), [result]);
  const isOpen = useStore(({ snapshot }) => spellPlace(snapshot.place) === result.folder);
  return (
    <section
      className={`notice result ${hasProblems ? 'failed' : ''}`}
      aria-label={`Result of ${TASK_NAMES[result.task]}`}
    >
      <div>
        <p>{printable(isOpen ? summary : `In ${result.folder}: ${summary}`)}</p>
        {lines.length > 0 && (
          <ul tabIndex={0} aria-label="Findings">
            {lines.map((line, index) => (
              <li key={index}>{printable(line)}</li>
            ))}
          </ul>
        )}
        {olderSaves && (
          <div className="older-saves">
            <p>{printable(olderSaves)}</p>
            {isOpen && (
              <ChangeButton title="Seal again, without the files that are gone" onPress={() => dropAbsentSums(result)}>
                Drop their sums
              </ChangeButton>
            )}
          </div>
        )}
      </div>
      <button className="plain" aria-label="Dismiss" onClick={() => dismissResult(result)}>
        <X size={15} aria-hidden />
      </button>
    </section>
  );
}
