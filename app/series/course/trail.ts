import { allOf, isDefined } from '../../model/collections';
import type { Facts } from '../../model/facts';
import { isNumbered } from '../../names/name';
import { isTrusted, type Save } from '../entries';
import { areWeightsOnly, compareVersions, loadableVersion, type Version } from '../resume';
import type { Series } from '../series';

/** Where a job saves under one name, its backup is the only earlier save there is. */
export function backupsOf(save: Save): Version[] {
  const leftovers = save.slots.length === 1 && !isNumbered(save.lead.parsed) ? save.slots[0]?.leftovers : undefined;
  return (leftovers ?? [])
    .filter((entry) => entry.checkpoint?.leftover?.kind === 'backup' && isTrusted(entry))
    .map((lead) => ({ save, entries: [lead], lead, counter: lead, weightsOnly: areWeightsOnly([lead]) }));
}

/** The saves that training could go on from, the oldest first, with one for each step. It ends with the resume point. */
export function trailOf({ saves, resume, hasFullState }: Series): Version[] {
  if (!resume) return [];
  const trail: Version[] = [];
  const versions = allOf(saves, (save) => [...backupsOf(save), loadableVersion(save)].filter(isDefined)).filter(
    ({ weightsOnly, counter }) => !(weightsOnly && hasFullState) && counter.rank < resume.counter.rank,
  );
  for (const version of versions.sort(compareVersions)) {
    const twin = trail.at(-1)?.counter.rank === version.counter.rank ? trail.pop() : undefined;
    trail.push(twin && isNumbered(twin.lead.parsed) ? twin : version);
  }
  return [...trail, resume];
}

/** A fact of a save, from whichever of its files has it. */
export const factOf = <Field extends keyof Facts>({ entries }: Version, field: Field): Facts[Field] =>
  entries.find(({ facts }) => facts[field] !== undefined)?.facts[field];
