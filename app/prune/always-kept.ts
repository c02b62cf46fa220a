import { wordsOf } from '../formats/name-words';
import { isSideName, meansLatest } from '../layout/names';
import { isBad } from '../model/report';
import { holdsNaN, isSearched } from '../triage/divergence';
import { entriesOfSave, isUnknown, mainsOf, type Entry, type Save } from '../triage/entries';
import type { Judgement } from '../triage/judge';
import { compareTimes, hasProgress } from '../triage/order';
import { isPinned } from '../triage/plan/planner';
import type { Version } from '../triage/resume';
import { LONGER_THAN_A_COPY_MS } from '../triage/series';
import type { Keep } from './rules';
import { differsFromSums } from './series';

/** What stays whatever the rules say. */

/** Why a save that would not load is left alone. */
export function explainUncounted(save: Save): string {
  const entries = entriesOfSave(save);
  if (entries.some(({ status }) => status === 'writing')) return 'It may still be being written.';
  if (entries.some(({ status }) => isUnknown(status))) return 'It could not be checked.';
  if (entries.some(({ status }) => isBad(status)))
    return 'It is damaged, so it counts towards no rule and is left to a fix.';
  if (entries.some(differsFromSums)) return 'It differs from its sum, so it counts towards no rule.';
  return mainsOf(save).length === 0
    ? 'It is a leftover, which a fix deals with.'
    : 'It cannot be resumed from by itself, so it counts towards no rule.';
}

function whyNeeded({ name, status, checkpoint }: Entry): string | undefined {
  const word = wordsOf(name).find((one) => /^(best|final)$/.test(one)) ?? (meansLatest(name) ? 'last' : undefined);
  if (word) return `It is called ${word}.`;
  if (status === 'writing' || isUnknown(status)) return `${name} is being written, or could not be checked.`;
  if (checkpoint?.stamp?.kind === 'link') return 'It is a link, so removing it would free nothing.';
  return isPinned(checkpoint) ? 'A process holds a file in it open.' : undefined;
}

function whyDoubted({ save, lead, position, entries }: Version): string | undefined {
  const doubt = save.doubt ?? entries.find(({ checkpoint }) => checkpoint?.folder?.doubt)?.checkpoint?.folder?.doubt;
  if (doubt) return doubt.why;
  if (!hasProgress(position)) return 'Nothing says how far on it is.';
  const isData = entries.every((entry) => entry.position.contents.isData);
  return isData || (isSideName(lead.name) && position.contents.state !== 'full')
    ? 'It may be data, and not a save.'
    : undefined;
}

/** The newest save of a series that is not known to have diverged. Only searching it can show that it has not. */
export const findMaybeFinite = (versions: Version[]): Version | undefined =>
  versions.findLast((version) => !holdsNaN(version) && !version.position.contents.nonFiniteLoss);

/** `referrerOf` gives the link, pointer or record that names one of the run's entries. */
export function keepAlways(
  { resume, latest, finishedBy, present }: Judgement,
  versions: Version[],
  referrerOf: (entry: Entry) => string | undefined,
  keep: Keep,
): void {
  const newest = versions.at(-1);
  if (!newest) return;
  const points = new Set([resume, latest, ...present.series.map((series) => series.resume)].map((one) => one?.save));
  // A lower step that was written much later may be of a new try, so that the highest steps are not the newest.
  const isOutOfOrder = versions.some(({ position }) => compareTimes(position, newest.position) > LONGER_THAN_A_COPY_MS);
  const guess = present.rivals.length === 0 && present.evidence?.basis === 'guessed' ? present.evidence.why : undefined;
  const orderDoubt = isOutOfOrder ? 'The times of this series contradict its steps, so its order is not known.' : guess;

  for (const version of versions) {
    const entries = entriesOfSave(version.save);
    if (points.has(version.save)) keep(version, 'It is the resume point.');
    else if (finishedBy && entries.includes(finishedBy)) keep(version, 'It marks the end of the training.');
    else if (version === newest) keep(version, 'It is the newest of its series.');
    const doubt = version === newest ? undefined : (orderDoubt ?? whyDoubted(version));
    for (const reason of [...entries.map(referrerOf), ...entries.map(whyNeeded), doubt])
      if (reason) keep(version, reason);
  }

  const finite = findMaybeFinite(versions);
  if (finite && finite !== newest && !isSearched(finite)) keep(finite, 'It may be the last save that holds no NaN.');
  const known = versions.findLast((version) => isSearched(version) && !holdsNaN(version));
  const isNeeded = (version: Version | undefined): version is Version => version !== undefined && version !== newest;
  if (isNeeded(known)) keep(known, 'It is the last save that is known to hold no NaN.');
  if (isNeeded(finite) && isSearched(finite) && finite !== known)
    keep(finite, 'It is the last save with a finite loss.');
}
