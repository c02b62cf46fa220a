import { sumOf } from '../../app/model/collections';
import type { Arguments } from '../../app/model/protocol/api';
import { roomOf } from '../../app/model/report';
import { describeSealed, isSealRefused, summariseVerification } from '../../app/text/sums';
import { countOf, formatBytes, listOf, sentences } from '../../app/text/wording';
import { change, describeRefused, nameOfRun, tellFindings } from './actions';
import { ask, askToTrustMount } from './requests';
import { notify, setState } from './store';

const MOST_TOLD = 6;

type ShownPruning = Arguments<'prune'> & { ids: string[] };

function offerForGood(request: ShownPruning, refusal: string, bytes: string): void {
  setState({
    question: {
      title: 'There is no room for the trash',
      paragraphs: [`${refusal} These saves can be deleted instead. That frees ${bytes}, and cannot be undone.`],
      confirm: `Delete ${bytes} for good`,
      final: true,
      onConfirm: () => void prune({ ...request, forGood: true }),
    },
  });
}

export async function prune(request: ShownPruning): Promise<void> {
  const retry = (): Promise<void> => prune({ ...request, trustMount: true });
  const result = await change('prune', request, retry);
  if (!result) return;
  const { outcomes, batch, warning } = result;
  const done = outcomes.flatMap(({ fix, refusal }) => (refusal ? [] : fix));
  const refused = outcomes.filter(({ refusal }) => refusal !== undefined);
  const [bytes, spared] = [formatBytes(sumOf(done, roomOf)), request.ids.length - outcomes.length];
  const runs = listOf([...new Set(done.map(({ folder }) => folder))].map(nameOfRun));
  const text = sentences(
    done.length > 0 && `Pruned ${countOf(done.length, 'save')} in ${runs}.`,
    done.length > 0 && (request.forGood ? `That freed ${bytes}.` : `Empty the trash to free ${bytes}.`),
    spared > 0 && `After the check, ${countOf(spared, 'save')} that was to go had to stay. The list says why.`,
    describeRefused(refused),
    warning,
  );
  notify({ text, failed: refused.length > 0, undo: batch, stays: spared > 0 });

  const withoutRoom = refused.filter(({ diskFull }) => diskFull);
  if (withoutRoom[0]?.refusal && !request.forGood)
    offerForGood(request, withoutRoom[0].refusal, formatBytes(sumOf(withoutRoom, ({ fix }) => roomOf(fix))));
  const barred = refused.find(({ untrustedMount }) => untrustedMount)?.refusal;
  if (barred) askToTrustMount(barred, () => void retry());
}

export async function seal(args: Arguments<'seal'> = {}): Promise<void> {
  const sealed = await change('seal', args, () => seal({ ...args, trustMount: true }));
  if (!sealed) return;
  const failed = sealed.filter((one) => isSealRefused(one, args.acceptChanges));
  const lines = [...new Set([...failed, ...sealed])].flatMap((one) => describeSealed(one, args));
  const rest = lines.length > MOST_TOLD && `${countOf(sealed.length, 'SHA256SUMS file')} in all.`;
  tellFindings({ text: sentences(...lines.slice(0, MOST_TOLD), rest), hasProblems: failed.length > 0 });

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

export async function verifySums(): Promise<void> {
  const verification = await ask('verifySums', {});
  if (!verification) return;
  const { problems } = verification;
  const named =
    problems.length > 0 &&
    `${listOf(
      problems.map(({ path, status }) => `${path} (${status})`),
      MOST_TOLD,
    )}.`;
  tellFindings({ text: sentences(summariseVerification(verification), named), hasProblems: problems.length > 0 });
}
