import { allOf, gapsOf, greatest } from '../model/collections';
import { guessed, known, type Evidence } from '../model/evidence';
import { configLine } from '../model/run-config';
import { globOf, isNumbered } from '../names/name';
import { formatDuration } from '../text/wording';
import { counterOf, isWhole, isWholeSave, lastTimeOf, writtenOf, type Save } from './entries';
import { APART_MS, SAME_TIME_MS } from './habits';
import { optimizerGoesOn, type Sampler } from './networks';
import { hasProgress } from './order';
import { isLeftover } from './resume';
import { compareWeights, holdsNaN, leaps, liesOnPath } from './weights';

/** Where a lower step was written after a higher one, tells a training that went back from a copy that scrambled the times. */

export interface EarlierTry {
  /** The saves that the job left behind when it went back. */
  saves: Save[];
  evidence: Evidence;
}

export interface TryContext {
  sampler: Sampler;
  /** The user has said that going back was meant, for saves that were written before this time. */
  meantUpTo: number;
}

/** Two saves alone show no pace. If one is nearly as far on as the other, they are what a rotation leaves. */
const NEARLY = 0.8;
/** A copy writes one file straight after another. A pause of this many gaps is a new job, however quick its saves. */
const PAUSE_GAPS = 4;

export function progressOf(save: Save): number {
  const { step, epoch, parsed } = counterOf(save);
  return step ?? epoch ?? parsed.numbers.at(-1) ?? 0;
}

const rankOf = (save: Save): number => counterOf(save).rank;

/** Whether the times are those of a job that saved at its usual pace, went back, and did so again. `trail` is in order. */
function formStretches(trail: Save[], since: Save[]): boolean {
  const byTime = trail.toSorted((a, b) => writtenOf(a) - writtenOf(b));
  const pause = writtenOf(since[0] as Save) - writtenOf(byTime.at(-1 - since.length) as Save);
  if (trail.length === 2)
    return pause > APART_MS && progressOf(trail[0] as Save) < NEARLY * progressOf(trail[1] as Save);
  const slack = Math.min(APART_MS, pause / PAUSE_GAPS);
  const stretches: Save[][] = [];
  byTime.forEach((save, index) => {
    const before = byTime[index - 1];
    if (!before || (rankOf(save) < rankOf(before) && writtenOf(save) - writtenOf(before) > slack)) stretches.push([]);
    stretches.at(-1)?.push(save);
  });
  // A copy in no order has many short stretches. A job that keeps starting over gets less far each time, or leaves no trace.
  const heights = stretches.map((own) => own.reduce((most, save) => Math.max(most, rankOf(save)), 0));
  if (stretches.length > Math.max(2, trail.length / 2) || gapsOf(heights).some((gap) => gap >= 0)) return false;
  const gaps = allOf(stretches, (own) => gapsOf(own.map(writtenOf)));
  const usual = gaps.sort((a, b) => a - b)[gaps.length >> 1] ?? 0;
  if (pause <= APART_MS && (pause <= SAME_TIME_MS || pause < PAUSE_GAPS * usual)) return false;
  // A slow copy writes `ep1`, `ep10` and `ep2` in that order, and at an even pace.
  const names = byTime.map(({ lead }) => lead.name);
  if (usual < 2 * APART_MS && names.every((name, index) => name >= (names[index - 1] ?? ''))) return false;
  const isUsual = (gap: number): boolean => gap <= 2 * usual + slack && usual <= 2 * gap + slack;
  return 2 * gaps.filter(isUsual).length >= gaps.length;
}

/** `saves` are one series, in order. `pointed` is the one that the run's pointer names. */
export function findEarlierTry(saves: Save[], pointed: Save | undefined, context: TryContext): EarlierTry | undefined {
  const { sampler } = context;
  const isBest = (save: Save): boolean => save.lead.parsed.standing === 'best';
  const isOwn = (save: Save): boolean => !save.isStranger && isWholeSave(save);
  const numbered = saves.filter((save) => isNumbered(save.lead.parsed) && isOwn(save) && !isBest(save));
  const rewritten = saves.filter(
    (save) => save.isRewritten && hasProgress(counterOf(save)) && (isWhole(save.lead) || !isLeftover(save.lead)),
  );
  // A copy of an older save is that save, whenever it was made.
  const isUnique = (save: Save): boolean => !numbered.some((other) => rankOf(other) === rankOf(save));
  const unique = rewritten.filter(isUnique);
  // Where a copy has given all one time, the file that is written at every save still came last.
  const timeOf = (save: Save): number => writtenOf(save) + (unique.includes(save) ? SAME_TIME_MS : 0);
  const last = greatest(
    [...numbered, ...unique].sort((a, b) => rankOf(b) - rankOf(a)),
    (a, b) => timeOf(a) - timeOf(b),
  );
  if (!last) return undefined;
  const isLeftBehind = (save: Save): boolean =>
    rankOf(save) > rankOf(last) && writtenOf(save) < writtenOf(last) - APART_MS;
  const best = saves.filter(
    (save) => isBest(save) && isOwn(save) && hasProgress(counterOf(save)) && isLeftBehind(save),
  );
  const trail = [...numbered, ...unique, ...best.filter(isUnique)].sort((a, b) => rankOf(a) - rankOf(b));
  const ahead = trail.filter((save) => rankOf(save) > rankOf(last));
  const [next, highest] = [ahead[0], ahead.at(-1)];
  if (!next || !highest) return undefined;
  const age = writtenOf(last) - writtenOf(highest);
  if (age <= SAME_TIME_MS && !unique.includes(last)) return undefined;

  const ended = lastTimeOf(ahead);
  const since = trail.filter((save) => writtenOf(save) > ended);
  const isEarlier = (save: Save): boolean =>
    writtenOf(save) < writtenOf(last) &&
    (rankOf(save) > rankOf(last) ||
      (since.length > 0 && rankOf(save) >= rankOf(since[0] as Save) && writtenOf(save) <= ended));
  const before = trail.findLast((save) => rankOf(save) < rankOf(last) && !isEarlier(save));
  const samples = [before, last, next, ahead[1]].map((save) => sampler.ask(save));
  const likenesses = [0, 1, 2].map((at) => compareWeights(samples[at], samples[at + 1]));
  // Where neighbours that were written in order are unrelated too, weights show nothing in this run.
  const isTelling = [likenesses[0], likenesses[2]].some((likeness) => likeness && likeness !== 'unrelated');
  const hasStretches = since.length > 0 && formStretches(trail, since);
  const witnesses = [
    ...rewritten.filter((save) => !isLeftBehind(save) || rewritten.length === 1),
    ...(pointed ? [pointed] : []),
  ];
  // A job that is killed between a numbered save and its `last.pt` leaves that one save behind, and no more.
  const wasLeft =
    witnesses.some((save) => rankOf(save) === rankOf(last)) &&
    (rankOf(highest) > rankOf(next) || rewritten.some(isLeftBehind));
  const leavesPath = age > APART_MS && isTelling && liesOnPath(samples) === false;
  const hasBroken = (leavesPath && leaps(samples)) || (holdsNaN(samples[2]) && !holdsNaN(samples[1]));

  const facts = `${highest.lead.name} is further on than ${last.lead.name}, but ${age > SAME_TIME_MS ? `${formatDuration(age)} older` : 'was not written after it'}`;
  const findWhyKnown = (): string | false => {
    if (isTelling && likenesses[1] === 'unrelated') return 'their weights are unrelated';
    if (optimizerGoesOn(highest, last, sampler)) return "the optimizer's count went on";
    if (hasStretches && wasLeft) return 'the job marks the lower as its newest';
    return hasStretches && hasBroken && 'their weights are not of one training';
  };
  const why = findWhyKnown();
  const isSuspect = hasStretches || leavesPath || (wasLeft && unique.includes(last));
  if (!why && (!isSuspect || witnesses.some((save) => rankOf(save) > rankOf(last)))) return undefined;
  const doubt = `${facts}. The job may have started over or been rolled back, or a copy may have changed the times.`;
  return {
    saves: saves.filter(isEarlier),
    evidence:
      why || ended < context.meantUpTo
        ? known(`${facts}, and ${why || 'you have said that this was meant'}.`)
        : guessed(doubt, configLine('series', [globOf(highest.lead.parsed)])),
  };
}
