import { holdsWeights, lossOf } from '../model/facts';
import { isBad } from '../model/report';
import { CONFIG_FILE } from '../model/run-config';
import { divergenceOf } from '../series/course/course';
import { isFoundNaN, isSearched } from '../series/course/divergence';
import { entriesOfSave, isUnknown, mainsOf, type Entry, type Save } from '../series/entries';
import type { Version } from '../series/resume';
import type { Series } from '../series/series';
import type { Judgement } from '../triage/judge';
import { isPinned } from '../triage/plan/planner';
import { differsFromSums } from './chains';
import type { Keep } from './rules';

/** What stays whatever the rules say. */

/** Why a save that would not load is left alone. */
export function explainUncounted(save: Save, incomplete: ReadonlySet<string>): string {
  const entries = entriesOfSave(save);
  if (entries.some(({ name }) => incomplete.has(name)))
    return 'It has lost a file since it was sealed, so it counts towards no rule.';
  if (entries.some(({ status }) => status === 'writing')) return 'A job may still be writing it.';
  if (entries.some(({ status }) => isUnknown(status))) return 'It could not be checked.';
  if (entries.some(({ status }) => isBad(status)))
    return 'It is damaged, so it counts towards no rule and is left to a fix.';
  if (entries.some(differsFromSums)) return 'It differs from its sum, so it counts towards no rule.';
  return mainsOf(save).length === 0
    ? 'It is a leftover, which a fix deals with.'
    : 'It cannot be resumed from by itself, so it counts towards no rule.';
}

function whyNeeded({ name, parsed, status, checkpoint }: Entry): string | undefined {
  if (parsed.standing) return `It is called ${parsed.standing}.`;
  if (status === 'writing' || isUnknown(status)) return `${name} is being written, or could not be checked.`;
  if (checkpoint?.stamp?.kind === 'link') return 'It is a link, so removing it would free nothing.';
  return isPinned(checkpoint) ? 'A process holds a file in it open.' : undefined;
}

/** Why no save is known to continue this one. */
function whyLast(save: Save, { saves }: Judgement): string {
  if (save.isStranger) return "It is not named like the run's other saves.";
  const doubt = saves.find(({ link }) => link?.before === save)?.link?.evidence;
  return doubt?.basis === 'guessed' ? doubt.why : 'It is the newest of its series.';
}

/** The newest save of a series that is not known to have diverged. Only searching it can show that it has not. */
export const findMaybeFinite = (versions: Version[]): Version | undefined =>
  versions.findLast((version) => !isFoundNaN(version) && !lossOf(version.counter.facts).nonFiniteLoss);

/** `referrerOf` gives the link, pointer or record that names one of the run's entries. */
export function keepAlways(
  judgement: Judgement,
  versions: Version[],
  referrerOf: (entry: Entry) => string | undefined,
  keep: Keep,
): void {
  const { resume, latest, finishedBy, present } = judgement;
  const newest = versions.at(-1) as Version;
  const divergence = divergenceOf(judgement.course, newest.lead.series as Series);
  const points = new Set([resume, latest, ...present.series.map((series) => series.resume)].map((one) => one?.save));

  const fault = judgement.config.fault && `The run's ${CONFIG_FILE} cannot be used, so nothing in it is changed.`;
  const beforeLoss = new Set(judgement.course.map((event) => event.kind === 'state-lost' && event.before.save));

  for (const version of versions) {
    const entries = entriesOfSave(version.save);
    const point = `It is the resume point${version.lead.series === present.own ? '' : ' of its series'}.`;
    if (points.has(version.save)) keep(version, divergence ? 'It is the newest whole save, and has diverged.' : point);
    else if (finishedBy && entries.includes(finishedBy)) keep(version, 'It marks the end of the training.');
    else if (version === newest) keep(version, whyLast(version.save, judgement));
    if (version !== newest && version.save.activeAt !== undefined)
      keep(version, 'It changed within the quiet period, so a job may still be at work on it.');
    if (version.counter.rank === divergence?.lastSound?.counter.rank) keep(version, 'It is the last sound save.');
    else if (divergence && !divergence.lastSound && !isFoundNaN(version))
      keep(version, 'The training has diverged, and no save is known to be sound.');
    if (beforeLoss.has(version.save)) keep(version, 'It is the last save before the job lost a part of its state.');
    const doubt = version.lead.holding === 'data' ? 'It may be data, and not a save.' : version.save.doubt?.why;
    for (const reason of [...entries.map(referrerOf), ...entries.map(whyNeeded), doubt, fault])
      if (reason) keep(version, reason);
  }

  const networks = versions.flatMap((version) =>
    version.entries.filter(({ holding }) => holdsWeights(holding)).map(({ parsed }) => [parsed.stem, version] as const),
  );
  for (const version of new Map(networks).values())
    if (version !== newest) keep(version, 'It has a file of weights that no later save has.');

  if (divergence?.lastSound) return;
  const finite = findMaybeFinite(versions);
  if (finite && finite !== newest && !isSearched(finite)) keep(finite, 'It may be the last save that holds no NaN.');
  const known = versions.findLast((version) => isSearched(version) && !isFoundNaN(version));
  const isNeeded = (version: Version | undefined): version is Version => version !== undefined && version !== newest;
  if (isNeeded(known)) keep(known, 'It is the last save that is known to hold no NaN.');
  if (isNeeded(finite) && isSearched(finite) && finite !== known)
    keep(finite, 'It is the last save with a finite loss.');
}
