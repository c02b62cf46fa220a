import type { Arguments } from '../../app/model/protocol/api';
import { describeSealed, isSealRefused, summariseVerification } from '../../app/text/sums';
import { countOf, listOf, sentences } from '../../app/text/wording';
import { change, tellFindings } from './actions';
import { ask } from './requests';
import { setState } from './store';

const MOST_TOLD = 6;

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
