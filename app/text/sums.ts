import { allOf, sumOf } from '../model/collections';
import type { Arguments } from '../model/protocol/api';
import type { Sealed, SumProblem, Verification } from '../model/results/sums';
import { countOf, formatBytes, listOf, sentences } from './wording';

export const isSealRefused = ({ refusal, changed, added, unchanged }: Sealed, acceptedChanges = false): boolean =>
  refusal !== undefined || (changed.length > 0 && !acceptedChanges) || added + unchanged === 0;

export const hasSealProblems = (sealed: Sealed, { acceptChanges }: Arguments<'seal'>): boolean =>
  isSealRefused(sealed, acceptChanges) || sealed.skipped.length > 0;

/** A seal of many runs in a few words, which never hide that something is not sealed. */
export function summariseSealed(sealed: Sealed[], { acceptChanges }: Arguments<'seal'>): string {
  const written = sealed.filter(({ added }) => added > 0);
  const skipped = allOf(sealed, (one) => one.skipped.map(({ path }) => path));
  const changed = acceptChanges ? 0 : sumOf(sealed, (one) => one.changed.length);
  const refused = sealed.filter(({ refusal }) => refusal !== undefined).length;
  return sentences(
    written.length === 0
      ? 'Nothing was added.'
      : `${countOf(
          sumOf(written, ({ added }) => added),
          'file',
        )} added to ${countOf(written.length, 'SHA256SUMS file')}.`,
    skipped.length > 0 && `${countOf(skipped.length, 'save was', 'saves were')} left out: ${listOf(skipped)}.`,
    changed > 0 && `${countOf(changed, 'file has', 'files have')} changed since sealing.`,
    refused > 0 && `${countOf(refused, 'SHA256SUMS file')} could not be written.`,
  );
}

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

/** The saves that have gone whole from runs that went on, in one sentence. */
export function describeOlderSaves(problems: SumProblem[]): string | undefined {
  const files = problems.flatMap(({ olderSave }) => olderSave ?? []);
  const saves = [...new Set(files)];
  if (saves.length === 0) return undefined;
  const count = `${countOf(saves.length, 'older save')} (${countOf(files.length, 'file')})`;
  return `${count} ${saves.length === 1 ? 'is' : 'are'} gone, as when a job keeps only its newest: ${listOf(saves, Infinity)}.`;
}
