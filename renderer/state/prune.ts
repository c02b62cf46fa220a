import { sumOf } from '../../app/model/collections';
import type { Arguments } from '../../app/model/protocol/api';
import type { SaveFate } from '../../app/model/results/prune';
import { roomOf } from '../../app/model/report';
import { countOf, formatBytes, listOf, sentences } from '../../app/text/wording';
import { change, describeRefused, runsOf } from './actions';
import { accountForPruning } from './cut-off-prune';
import { askToTrustMount } from './requests';
import { dismiss, getState, nameOfRun, notify, setState } from './store';

type PruneRequest = Omit<Arguments<'prune'>, 'ids'>;

function offerForGood(request: PruneRequest, going: SaveFate[], refusal: string, bytes: string): void {
  dismiss(({ topic, undo }) => topic === undefined && undo === undefined);
  setState({
    question: {
      title: 'There is no room for the trash',
      paragraphs: [`${refusal} These saves can be deleted instead. That frees ${bytes}, and cannot be undone.`],
      confirm: `Delete ${bytes} for good`,
      final: true,
      onConfirm: () => void prune({ ...request, forGood: true }, going),
    },
  });
}

/** Only the saves that the user was shown as `going` may go. */
export async function prune(request: PruneRequest, going: SaveFate[]): Promise<void> {
  const retry = (): Promise<void> => prune({ ...request, trustMount: true }, going);
  const [ids, before] = [going.flatMap(({ id }) => id ?? []), getState()];
  const result = await change('prune', { ...request, ids }, retry, ({ message, refused }) => {
    if (!refused) accountForPruning({ going, forGood: request.forGood === true, before, failure: message });
  });
  if (!result) return;
  const { outcomes, batch, warning } = result;
  const done = outcomes.flatMap(({ fix, refusal }) => (refusal ? [] : fix));
  const refused = outcomes.filter(({ refusal }) => refusal !== undefined);
  const [bytes, spared] = [formatBytes(sumOf(done, roomOf)), ids.length - outcomes.length];
  const runs = listOf([...new Set(done.map(({ folder }) => folder))].map(nameOfRun));
  const text = sentences(
    done.length > 0 && `Pruned ${countOf(done.length, 'save')} in ${runs}.`,
    done.length > 0 && (request.forGood ? `That freed ${bytes}.` : `Empty the trash to free ${bytes}.`),
    spared > 0 && `The deep check changed the plan, and ${countOf(spared, 'more save')} stayed. The list says why.`,
    describeRefused(refused),
    warning,
  );
  notify({ text, failed: refused.length > 0, undo: batch, runs: runsOf(outcomes), stays: spared > 0 });

  const withoutRoom = refused.filter(({ diskFull }) => diskFull);
  if (withoutRoom[0]?.refusal && !request.forGood)
    offerForGood(request, going, withoutRoom[0].refusal, formatBytes(sumOf(withoutRoom, ({ fix }) => roomOf(fix))));
  const barred = refused.find(({ untrustedMount }) => untrustedMount)?.refusal;
  if (barred) askToTrustMount(barred, () => void retry());
}
