import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

interface Props {
  icon: LucideIcon;
  title: string;
  busy?: boolean;
  children?: ReactNode;
}

/** Fills a pane that has nothing else to show. */
export function Message({ icon: Icon, title, busy, children }: Props): ReactNode {
  return (
    <div className="message">
      <Icon size={30} strokeWidth={1.5} className={busy ? 'spin' : undefined} aria-hidden />
      <h2>{title}</h2>
      {children}
    </div>
  );
}
