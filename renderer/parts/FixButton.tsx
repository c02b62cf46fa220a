import { LoaderCircle } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import type { Fix } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { FIX_LABELS } from '../model/fixes';
import { proposeFixes } from '../state/actions';
import { useStore } from '../state/store';
import { ChangeButton } from './ChangeButton';

interface Props extends ComponentProps<'button'> {
  fixes: Fix[];
  apply?: (fixes: Fix[]) => unknown;
}

function Progress(): ReactNode {
  const activity = useStore(({ snapshot }) => snapshot.activity);
  const isWaiting =
    useStore(({ snapshot }) => snapshot.waiting > 0) && activity?.task !== 'apply' && activity?.task !== 'verify';
  const share = activity?.totalBytes
    ? ` ${Math.min(100, Math.round((100 * activity.bytes) / activity.totalBytes))}%`
    : '…';
  return (
    <>
      <LoaderCircle className="spin" size={14} aria-hidden />
      {isWaiting ? 'Waiting…' : `${activity?.task === 'apply' ? 'Applying' : 'Verifying'}${share}`}
    </>
  );
}

export function FixButton({ fixes, apply = proposeFixes, children, ...rest }: Props): ReactNode {
  const applying = useStore((state) => state.applying);
  const [first] = fixes;
  if (!first) return null;
  const summary = fixes.length === 1 ? printable(first.summary) : undefined;
  return (
    <ChangeButton {...rest} title={summary} onPress={() => apply(fixes)}>
      {fixes.every(({ id }) => applying.has(id)) ? (
        <Progress />
      ) : (
        (children ?? `${FIX_LABELS[first.kind]}${first.recommended ? '' : '…'}`)
      )}
    </ChangeButton>
  );
}
