import type { Arguments } from '../model/protocol/api';
import type { Sealed, Verification } from '../model/sums';
import { countOf, formatBytes, listOf, sentences } from './wording';

export const isSealRefused = ({ refusal, changed, added, unchanged }: Sealed, acceptedChanges = false): boolean =>
  refusal !== undefined || (changed.length > 0 && !acceptedChanges) || added + unchanged === 0;

/** One sentence for each thing that sealing found. */
export function describeSealed(sealed: Sealed, { acceptChanges, dropAbsent }: Arguments<'seal'>): string[] {
  const { path, added, unchanged, changed, absent, skipped, refusal } = sealed;
  if (refusal) return [`${path} was not written. ${refusal}`];
  const lines = [
    sentences(
      `${path}: ${added === 0 ? 'nothing' : countOf(added, 'file')} added.`,
      unchanged > 0 && `${countOf(unchanged, 'file')} sealed earlier still ${unchanged === 1 ? 'matches' : 'match'}.`,
    ),
    changed.length > 0 &&
      `Changed since sealing: ${listOf(changed, 10)}. ${acceptChanges ? 'The new sums were taken.' : 'The old sums were kept.'}`,
    absent.length > 0 && `Gone since sealing: ${listOf(absent, 10)}. The sums were ${dropAbsent ? 'dropped' : 'kept'}.`,
    ...skipped.map((save) => `Left out: ${save.path}. ${save.reason}`),
  ];
  return lines.filter((line) => line !== false);
}

export function summariseVerification({ sums, matched, bytes, problems }: Verification): string {
  const files = `${countOf(matched, 'file')} (${formatBytes(bytes)}) ${matched === 1 ? 'matches' : 'match'} ${listOf(sums)}`;
  return problems.length === 0
    ? `${files}. None differs or is absent.`
    : `${files}; ${countOf(problems.length, 'problem')}.`;
}
