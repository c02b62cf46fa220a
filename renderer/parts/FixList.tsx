import type { ReactNode } from 'react';
import { pathInside } from '../../app/model/files/paths';
import type { Fix } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { countOf } from '../../app/text/wording';
import { Disclosure, Entries } from './Disclosure';
import { More } from './More';

/** What a fix does. Where its summary says "and 4 more", the files can be opened. */
export function FixSummary({ fix: { summary, caution, items, folder } }: { fix: Fix }): ReactNode {
  return (
    <div className="fix-summary">
      <p>
        {printable(summary)} <span className="muted">{printable(caution ?? '')}</span>
      </p>
      {/ and \d+ more\b/.test(summary) && (
        <Disclosure label={`All ${countOf(items.length, 'file')}`}>
          <Entries entries={items.map((path) => pathInside(folder, path))} />
        </Disclosure>
      )}
    </div>
  );
}

export function FixList({ fixes }: { fixes: Fix[] }): ReactNode {
  return (
    <More rows={fixes}>
      {(shown) => (
        <ol className="fix-list" aria-label="Steps">
          {shown.map((fix) => (
            <li key={fix.id}>
              <FixSummary fix={fix} />
            </li>
          ))}
        </ol>
      )}
    </More>
  );
}
