import { gapsOf, greatest } from '../model/collections';
import { guessed, known, type Evidence } from '../model/evidence';
import { configLine } from '../model/run-config';
import { globOf, isNumbered } from '../names/name';
import { formatDuration } from '../text/wording';
import { counterOf, isWhole, isWholeSave, writtenOf, type Save } from './entries';
import { APART_MS, SAME_TIME_MS } from './habits';
import type { Sampler } from './networks';
import { hasProgress } from './order';
import { isLeftover } from './resume';
import { compareWeights, liesOnPath } from './weights';

/** Where a lower step was written after a higher one, tells a training that went back from a copy that scrambled the times. */

export interface EarlierTry {
  /** The saves that are further on than the one written last. */
  saves: Save[];
  evidence: Evidence;
}

/** Two saves alone show no pace. If one is nearly as far on as the other, they are what a rotation leaves. */
const NEARLY = 0.8;

function progressOf(save: Save): number {
  const { step, epoch, parsed } = counterOf(save);
  return step ?? epoch ?? parsed.numbers.at(-1) ?? 0;
}

const rankOf = (save: Save): number => counterOf(save).rank;

/** Whether the times are those of a job that saved `ahead`, went back, and went on saving at its usual pace. */
function formTwoStretches(behind: Save[], ahead: Save[]): boolean {
  const [first, second] = [behind.map(writtenOf), ahead.map(writtenOf)] as [number[], number[]];
  const [began, ended] = [second[0] as number, second.at(-1) as number];
  if ([...gapsOf(first), ...gapsOf(second)].some((gap) => gap < -APART_MS)) return false;
  if (first.some((time) => time > began + APART_MS && time <= ended)) return false;
  if (behind.length + ahead.length === 2) return progressOf(behind[0] as Save) < NEARLY * progressOf(ahead[0] as Save);
  const gaps = [...gapsOf(first.filter((time) => time > ended)), ...gapsOf(second)].sort((a, b) => a - b);
  const usual = gaps[gaps.length >> 1] ?? 0;
  // A slow copy writes `ep1`, `ep10` and `ep2` in that order, and at an even pace.
  const byTime = [...behind, ...ahead].sort((a, b) => writtenOf(a) - writtenOf(b)).map(({ lead }) => lead.name);
  if (usual < 2 * APART_MS && byTime.every((name, index) => name >= (byTime[index - 1] ?? ''))) return false;
  const isUsual = (gap: number): boolean => gap <= 2 * usual + APART_MS && usual <= 2 * gap + APART_MS;
  return 2 * gaps.filter(isUsual).length >= gaps.length;
}

/** `saves` are one series, in order. `pointed` is the one that the run's pointer names. */
export function findEarlierTry(saves: Save[], pointed: Save | undefined, sampler: Sampler): EarlierTry | undefined {
  const isOwn = (save: Save): boolean => !save.isStranger && save.lead.parsed.standing !== 'best';
  const numbered = saves.filter((save) => isNumbered(save.lead.parsed) && isOwn(save) && isWholeSave(save));
  const rewritten = saves.filter(
    (save) => save.isRewritten && hasProgress(counterOf(save)) && (isWhole(save.lead) || !isLeftover(save.lead)),
  );
  // A copy of an older save is that save, whenever it was made.
  const unique = rewritten.filter((save) => !numbered.some((other) => rankOf(other) === rankOf(save)));
  const inTrail = new Set(unique.length > 0 ? [...numbered, ...unique] : []);
  const trail = unique.length > 0 ? saves.filter((save) => inTrail.has(save)) : numbered;
  // Where a copy has given all one time, the file that is written at every save still came last.
  const timeOf = (save: Save): number => writtenOf(save) + (unique.includes(save) ? SAME_TIME_MS : 0);
  const last = greatest(trail.toReversed(), (a, b) => timeOf(a) - timeOf(b));
  const ahead = last ? trail.filter((save) => rankOf(save) > rankOf(last)) : [];
  const [next, highest] = [ahead[0], ahead.at(-1)];
  if (!last || !next || !highest) return undefined;
  const age = writtenOf(last) - writtenOf(highest);
  if (age <= SAME_TIME_MS && !unique.includes(last)) return undefined;

  const behind = trail.slice(0, -ahead.length);
  const samples = [behind.at(-2), behind.at(-1), next, ahead[1]].map((save) => sampler.ask(save));
  const [before, across, after] = [0, 1, 2].map((at) => compareWeights(samples[at], samples[at + 1]));
  // Where neighbours that were written in order are unrelated too, weights show nothing in this run.
  const isTelling = [before, after].some((likeness) => likeness && likeness !== 'unrelated');
  const hasTwoStretches = age > APART_MS && formTwoStretches(behind, ahead);
  const witnesses = [...rewritten, ...(pointed ? [pointed] : [])].map(rankOf);
  // A job that is killed between a numbered save and its `last.pt` leaves that one save behind, and no more.
  const wasLeft = witnesses.includes(rankOf(last)) && rankOf(highest) > rankOf(next);

  const facts = `${highest.lead.name} is further on than ${last.lead.name}, but ${age > SAME_TIME_MS ? `${formatDuration(age)} older` : 'was not written after it'}`;
  const own = saves.filter((save) => rankOf(save) > rankOf(last) && writtenOf(save) < writtenOf(last));
  if ((isTelling && across === 'unrelated') || (hasTwoStretches && wasLeft))
    return {
      saves: own,
      evidence: known(`The job started over or was rolled back: ${facts}. Such saves are passed over.`),
    };
  const leavesPath = age > APART_MS && isTelling && liesOnPath(samples) === false;
  const isSuspect = hasTwoStretches || leavesPath || (wasLeft && unique.includes(last));
  if (!isSuspect || witnesses.some((rank) => rank > rankOf(last))) return undefined;
  const why = `${facts}. The job may have started over or been rolled back, or a copy may have changed the times.`;
  return { saves: own, evidence: guessed(why, configLine('series', [globOf(highest.lead.parsed)])) };
}
