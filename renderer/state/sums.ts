import type { Arguments, KeptResult, Result } from '../../app/model/protocol/api';
import type { Sealed } from '../../app/model/results/sums';
import { listOf } from '../../app/text/wording';
import { bridge } from './bridge';
import { ask, askToTrustMount } from './requests';
import { getState, notify, setState } from './store';

/** The host keeps the answer and sends it to every page, so only a request that may not have reached it is told of here. */
async function start<M extends KeptResult['task']>(
  method: M,
  args: Arguments<M>,
  retry?: () => void,
): Promise<Result<M> | undefined> {
  const answer = await bridge.request(method, args);
  if (answer.ok) return answer.value;
  if (answer.untrustedMount && retry) askToTrustMount(answer.message, retry);
  else if (answer.isUnsent) notify({ text: answer.message, failed: true, isOutage: true });
  return undefined;
}

async function sealThen(
  args: Arguments<'seal'>,
  next: (sealed: Sealed[], args: Arguments<'seal'>) => void,
): Promise<void> {
  if (getState().isChanging) return;
  setState({ isChanging: true });
  const sealed = await start('seal', args, () => void sealThen({ ...args, trustMount: true }, next)).finally(() =>
    setState({ isChanging: false }),
  );
  if (sealed) next(sealed, args);
}

function offerNewSums(sealed: Sealed[], args: Arguments<'seal'>): void {
  const changed = sealed.flatMap((one) => one.changed);
  if (changed.length === 0 || args.acceptChanges) return;
  setState({
    question: {
      title: 'Did a job save these again?',
      paragraphs: [
        `Changed since sealing: ${listOf(changed, 10)}.`,
        'Take the new sums only if a job made every change. If none did, the files are damaged, and new sums would hide that.',
      ],
      confirm: 'Take the new sums',
      final: true,
      onConfirm: () => void seal({ ...args, acceptChanges: true }),
    },
  });
}

export const seal = (args: Arguments<'seal'> = {}): Promise<void> => sealThen(args, offerNewSums);

export async function verifySums(): Promise<void> {
  await start('verifySums', {});
}

export function dismissResult({ id }: KeptResult): void {
  void ask('dismissResult', { id });
}

/** Sealing drops the sum of every file that is gone, so it asks first if some belong to no older save. */
export function dropAbsentSums(result: KeptResult): void {
  if (result.task !== 'verifySums' || !result.answer.ok) return;
  const drop = (): void => void sealThen({ dropAbsent: true }, () => dismissResult(result));
  const others = result.answer.value.problems.flatMap(({ path, status, olderSave }) =>
    status === 'absent' && olderSave === undefined ? path : [],
  );
  if (others.length === 0) return drop();
  setState({
    question: {
      title: 'Drop the sums of these too?',
      paragraphs: [
        `Also gone, but not with an older save: ${listOf(others, 10)}.`,
        'Once their sums are dropped, Verify no longer shows that they are missing. If they should be there, restore them first.',
      ],
      confirm: 'Drop them all',
      final: true,
      onConfirm: drop,
    },
  });
}
