import { LoaderCircle } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import type { Fix } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { FIX_LABELS } from '../model/fixes';
import { proposeFixes } from '../state/actions';
import { isReadOnly, useStore } from '../state/store';

interface Props extends ComponentProps<'button'> {
  fixes: Fix[];
  apply?: (fixes: Fix[]) => unknown;
}

function Progress(): ReactNode {
  const activity = useStore(({ snapshot }) => snapshot.activity);
  const share = activity?.totalBytes
    ? ` ${Math.min(100, Math.round((100 * activity.bytes) / activity.totalBytes))}%`
    : '…';
  return (
    <>
      <LoaderCircle className="spin" size={14} aria-hidden />
      {activity?.task === 'apply' ? 'Applying' : 'Verifying'}
      {share}
    </>
  );
}

export function FixButton({ fixes, apply = proposeFixes, children, ...rest }: Props): ReactNode {
  const applying = useStore((state) => state.applying);
  const readOnly = useStore(isReadOnly);
  const [first] = fixes;
  if (!first) return null;
  const summary = fixes.length === 1 ? printable(first.summary) : undefined;
  return (
    <button
      {...rest}
      disabled={readOnly || applying.size > 0}
      title={readOnly ? 'The folder was opened read-only.' : summary}
      onClick={(event) => {
        event.stopPropagation();
        apply(fixes);
      }}
    >
      {fixes.every(({ id }) => applying.has(id)) ? (
        <Progress />
      ) : (
        (children ?? `${FIX_LABELS[first.kind]}${first.recommended ? '' : '…'}`)
      )}
    </button>
  );
}
