import { useState, type ReactNode } from 'react';
import { printable } from '../../app/text/printable';
import { More } from './More';

/** Its content is made only when it is opened, since that may be thousands of rows. */
export function Disclosure({ label, children }: { label: string; children: ReactNode }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className="disclosure" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{label}</summary>
      {isOpen && children}
    </details>
  );
}

export function Entries({ entries }: { entries: string[] }): ReactNode {
  return (
    <More rows={entries}>
      {(shown) => (
        <ul className="entries">
          {shown.map((entry, index) => (
            <li key={index}>{printable(entry)}</li>
          ))}
        </ul>
      )}
    </More>
  );
}
