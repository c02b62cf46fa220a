import { hasCheckpointStem } from '../formats/name-words';
import { isSideName } from '../layout/names';
import { CONFIG_FILE } from '../model/run-config';
import type { Judgement } from '../triage/judge';
import { compareCounters, compareTimes, countsOf, hasProgress, mayBeSlotNumber } from '../triage/order';
import type { Version } from '../triage/resume';
import { LONGER_THAN_A_COPY_MS } from '../triage/series';
import type { PruneSeries } from './series';

/**
 * Why files may not be the older saves of one training. A verdict can take any rising number for a step, since it removes
 * nothing. Pruning cannot: shards, ranks, clients and samples are numbered too.
 */

/** Indices rise by one, and steps between saves by at least this. */
const LEAST_STEP_GAP = 10;
const MAY_BE_INDEX = `Its number may count shards, ranks or folds, and not steps. If it is a step, declare the series in ${CONFIG_FILE}.`;

const isLabelled = ({ position: { named } }: Version): boolean => (named.step ?? named.epoch) !== undefined;

const isOfFramework = ({ restartRule }: Judgement, { lead, save }: Version): boolean =>
  save.prefix !== undefined ||
  (restartRule !== undefined && (!lead.checkpoint?.folder?.isLearned || hasCheckpointStem(lead.name)));

/** Whether the unlabelled numbers in the names are steps or epochs. */
function numbersAreSteps(versions: Version[]): boolean {
  const isConfirmed = ({ position }: Version): boolean =>
    (position.contents.step ?? position.contents.epoch) !== undefined && !mayBeSlotNumber(position);
  if (versions.every(isConfirmed)) return true;
  return versions.every(({ lead, position }, index) => {
    const [own, before] = [position.named.counters, versions[index - 1]?.position.named.counters];
    const isApart = !before || (compareCounters(own, before) ?? 0) >= LEAST_STEP_GAP;
    return own.length === 1 && isApart && hasCheckpointStem(lead.name) && !mayBeSlotNumber(position);
  });
}

/** Of a whole series. Then none of it is pruned. */
export function doubtSeries(judgement: Judgement, { versions, isDeclared }: PruneSeries): string | undefined {
  const newest = versions.at(-1);
  if (!newest) return undefined;
  const { rivals, evidence } = judgement.present;
  if (rivals.length === 0 && evidence?.basis === 'guessed') return evidence.why;
  // A lower step that was written much later may be of a new try, so that the highest steps are not the newest.
  if (versions.some(({ position }) => compareTimes(position, newest.position) > LONGER_THAN_A_COPY_MS))
    return 'The times of this series contradict its steps, so its order is not known.';
  if (isDeclared) return undefined;

  const counts = versions.map(({ position }) => JSON.stringify(countsOf(position))).filter((text) => text !== '{}');
  if (new Set(counts).size < counts.length)
    return 'Files of this series hold the same step, so they may be parts of one save.';
  return versions.every((version) => isLabelled(version) || isOfFramework(judgement, version)) ||
    numbersAreSteps(versions)
    ? undefined
    : MAY_BE_INDEX;
}

/** Of one save. */
export function doubtSave({ save, lead, position, entries }: Version): string | undefined {
  const doubt = save.doubt ?? entries.find(({ checkpoint }) => checkpoint?.folder?.doubt)?.checkpoint?.folder?.doubt;
  if (doubt) return doubt.why;
  if (!hasProgress(position)) return 'Nothing says how far on it is.';
  const isData = entries.every((entry) => entry.position.contents.isData);
  return isData || (isSideName(lead.name) && position.contents.state !== 'full')
    ? 'It may be data, and not a save.'
    : undefined;
}
