import { CANCELLED } from '../../app/model/failure';
import type { Arguments, KeptResult } from '../../app/model/protocol/api';
import type { Sealed, Verification } from '../../app/model/results/sums';
import {
  describeOlderSaves,
  describeSealed,
  hasSealProblems,
  summariseSealed,
  summariseVerification,
} from '../../app/text/sums';
import { sentences } from '../../app/text/wording';

export const TASK_NAMES: Record<KeptResult['task'], string> = { seal: 'Seal', verifySums: 'Verify' };

/** A seal or a verification, as the window tells of it. */
export interface ToldResult {
  summary: string;
  /** The worst come first. */
  lines: string[];
  olderSaves?: string;
  hasProblems: boolean;
}

function tellVerification(verification: Verification): ToldResult {
  const { problems } = verification;
  return {
    summary: summariseVerification(verification),
    lines: problems.flatMap(({ path, status, reason, olderSave }) =>
      olderSave === undefined ? sentences(`${path} (${status})`, status === 'unreadable' && reason) : [],
    ),
    olderSaves: describeOlderSaves(problems),
    hasProblems: problems.length > 0,
  };
}

function tellSealed(sealed: Sealed[], args: Arguments<'seal'>): ToldResult {
  const flawed = sealed.filter((one) => hasSealProblems(one, args));
  const lines = [...new Set([...flawed, ...sealed])].flatMap((one) => describeSealed(one, args));
  const summary = sealed.length === 1 ? (lines.shift() ?? '') : summariseSealed(sealed, args);
  return { summary, lines, hasProblems: flawed.length > 0 };
}

export function tellResult(result: KeptResult): ToldResult {
  const { answer } = result;
  if (!answer.ok) {
    const name = TASK_NAMES[result.task];
    const summary =
      answer.message === CANCELLED
        ? `${name} was stopped before it had finished.`
        : `${name} did not finish. ${answer.message}`;
    return { summary, lines: [], hasProblems: true };
  }
  return result.task === 'seal'
    ? tellSealed(answer.value as Sealed[], result.args)
    : tellVerification(answer.value as Verification);
}
