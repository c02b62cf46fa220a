import {
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleEllipsis,
  CircleHelp,
  CircleOff,
  CircleX,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { RunState, Status } from '../../app/model/report';
import type { Evidence } from '../../app/model/evidence';
import { capitalised } from '../../app/text/wording';

type Mark = [icon: LucideIcon, tone: string];

const STATUS_MARKS: Record<Status, Mark> = {
  torn: [CircleX, 'bad'],
  corrupt: [CircleAlert, 'bad'],
  missing: [CircleOff, 'bad'],
  unreadable: [CircleHelp, 'unknown'],
  orphaned: [CircleDashed, 'warn'],
  writing: [CircleEllipsis, 'busy'],
  healthy: [CircleCheck, 'good'],
};

const RUN_MARKS: Record<RunState, [...Mark, label: string]> = {
  unresumable: [CircleX, 'bad', 'Cannot resume'],
  attention: [CircleAlert, 'warn', 'Needs a look'],
  undecided: [CircleEllipsis, 'busy', 'Not settled yet'],
  ready: [CircleCheck, 'good', 'Ready to resume'],
};

export const toneOf = (status: Status): string => STATUS_MARKS[status][1];

export function StatusLabel({ status }: { status: Status }): ReactNode {
  const [Icon, tone] = STATUS_MARKS[status];
  return (
    <span className={`status ${tone}`}>
      <Icon size={15} aria-hidden /> {status}
    </span>
  );
}

export function RunMark({ state, size = 16 }: { state: RunState; size?: number }): ReactNode {
  const [Icon, tone, label] = RUN_MARKS[state];
  return <Icon className={`mark ${tone}`} size={size} role="img" aria-hidden={false} aria-label={label} />;
}

export function Basis({ basis }: Pick<Evidence, 'basis'>): ReactNode {
  return <span className={`basis ${basis}`}>{capitalised(basis)}</span>;
}
