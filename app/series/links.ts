import { mayBeStepName, STEP_FOLDER_RULE } from '../layout/step-folder';
import { allOf } from '../model/collections';
import { guessed, known, type Evidence } from '../model/evidence';
import { CONFIG_FILE, configLine } from '../model/run-config';
import { compareNumbers, globOf, isLabelled } from '../names/name';
import { counterOf, entriesOfSave, isWholeSave, writtenOf, type Entry, type Save } from './entries';
import { APART_MS } from './habits';
import { haveSameNetwork, isSigned, optimizerGoesOn, type Sampler } from './networks';
import { compareCounts, compareInside, compareOptimizers, FEWEST_STEPS, optimizerStepOf } from './order';
import { compareWeights, leaps, liesOnPath } from './weights';

/** A pattern of names proposes a line of saves. This puts it in order, and finds whether each save continues the one before. */

export interface LineContext {
  sampler: Sampler;
  comparesAll: boolean;
  /** A framework's layout makes the saves that are named alike one training's. */
  isTied: boolean;
  hasFramework: boolean;
  isDeclared: boolean;
}

const BY_CONFIG = known(`${CONFIG_FILE} says that they are one series.`);
const BY_LAYOUT = known('Their framework saves one after the other.');
const BY_COUNTER = known('It holds the same network, at a later step.');
const BY_PATH = known('Its weights go on along the path of the saves before it.');
const BY_CLOSENESS = known('It is named as a later step, and its weights are close.');

interface Line extends LineContext {
  /** Its numbers are known to be steps or epochs. */
  isCounted: boolean;
  /** Its numbers are, or keep pace with, a schedule of saves. */
  isSteady: boolean;
  /** Its order is not that of its names. */
  isReordered: boolean;
}

/** The counts that a bare number may be, each with how far apart the two may lie. Mixed precision skips some steps. */
const COUNTS: [unit: 'step' | 'epoch', countOf: (entry: Entry) => number | undefined, share: number][] = [
  ['step', ({ facts }) => facts.step, 0],
  ['epoch', ({ facts }) => facts.epoch, 0],
  ['step', optimizerStepOf, 0.05],
  ['step', ({ facts }) => facts.schedulerStep, 0],
];

/** If the saves show what the bare number in their names counts, gives it to each as that, torn ones too. */
function learnUnit(saves: Save[]): boolean {
  const entries = allOf(saves, entriesOfSave);
  const numberOf = ({ parsed }: Entry): number => parsed.numbers.at(-1) as number;
  const numbers = new Set(entries.map(numberOf));
  const [unit] =
    COUNTS.find(([, countOf, share]) => {
      const counted = entries.filter((entry) => countOf(entry) !== undefined && !entry.checkpoint?.leftover);
      const lagOf = (entry: Entry): number => numberOf(entry) - (countOf(entry) as number);
      // An optimizer that was lost at a resume has counted from the save that the job resumed from.
      const isSinceSave = (entry: Entry): boolean =>
        share > 0 && (countOf(entry) as number) >= FEWEST_STEPS && numbers.has(lagOf(entry));
      const fits = (entry: Entry): boolean =>
        Math.abs(lagOf(entry)) <= 1 + share * numberOf(entry) || isSinceSave(entry);
      // Clients 0 to 2 that have each had one epoch are all near their numbers too.
      const varies = new Set(counted.map(countOf)).size >= new Set(counted.map(numberOf)).size;
      return counted.length > 0 && varies && counted.every(fits);
    }) ?? [];
  if (unit) for (const entry of entries) entry[unit] = numberOf(entry);
  return unit !== undefined;
}

/**
 * A job saves on a schedule, so a number that counts its saves keeps pace with the counter inside, or else rises evenly.
 * Folds that stopped at rising epochs do neither, and nor do the settings of a sweep.
 */
function keepsPace(whole: Save[]): boolean {
  const paces = whole.slice(1).map((save, index) => {
    const before = whole[index] as Save;
    const [a, b] = [counterOf(save), counterOf(before)];
    const gap = compareCounts({ step: a.facts.step }, { step: b.facts.step }) ?? compareInside(a, b) ?? 1;
    return gap / (compareNumbers(save.lead.parsed, before.lead.parsed) ?? NaN);
  });
  const usual = paces.toSorted((a, b) => a - b)[paces.length >> 1] ?? 0;
  return paces.filter((pace) => Math.abs(pace - usual) < usual / 8).length > Math.max(1, paces.length / 2);
}

/** Slots that are written in turn, rotated files and a counter that began again all run against their names. */
function findOrderByTime(byName: Save[]): Save[] | undefined {
  if (byName.every((save, index) => writtenOf(save) >= writtenOf(byName[index - 1] ?? save))) return undefined;
  const byTime = byName.toSorted((a, b) => writtenOf(a) - writtenOf(b));
  const rises = (saves: Save[], compare: typeof compareInside): boolean =>
    saves
      .map(counterOf)
      .filter((entry) => compare(entry, entry) !== undefined)
      .every((entry, index, all) => index === 0 || (compare(entry, all[index - 1] as Entry) ?? 0) >= 0);
  const measures = [(a: Entry, b: Entry) => compareCounts(a.facts, b.facts), compareOptimizers];
  const isRotated =
    byName[0]?.lead.parsed.counts === 'generation' &&
    byName.every(
      (save, index) => save === byTime.at(-1 - index) && !compareInside(save.lead, byName[0]?.lead as Entry),
    );
  return isRotated || measures.some((one) => !rises(byName, one) && rises(byTime, one)) ? byTime : undefined;
}

/** Why the second of `around`'s middle two continues the first. Nothing if that is refuted. */
function findLink(around: (Save | undefined)[], line: Line): Evidence | undefined {
  const [, before, save] = around as [unknown, Save, Save];
  const { name, parsed } = save.lead;
  if (line.isDeclared) return BY_CONFIG;
  const earlier = line.sampler.of(before);
  const likeness = earlier && compareWeights(earlier, line.sampler.of(save));
  const counted = compareInside(counterOf(save), counterOf(before));
  const gap = counted !== undefined && counted < 0 && optimizerGoesOn(before, save, line.sampler) ? 1 : counted;
  const doubt = (why: string): Evidence =>
    guessed(`${name} may not continue it: ${why}.`, configLine('series', [globOf(parsed)]));

  // Over a long stretch weights can drift that far, so it is not held against a number that is known to be a step.
  if (likeness === 'unrelated') return line.isCounted ? doubt('their weights are unrelated') : undefined;
  if (gap !== undefined && gap < 0 && !line.isReordered)
    return line.isCounted ? doubt('its counter is lower') : undefined;
  if (haveSameNetwork(before, save, 'signature') === false) return doubt('its tensors have other shapes');
  const isInOrder = line.isCounted && (compareNumbers(parsed, before.lead.parsed) ?? 0) > 0;
  if (line.isReordered && !isInOrder) return doubt('the numbers in their names do not follow the training');
  const samples = likeness && around.map((one) => line.sampler.of(one));
  const isOnPath = samples && liesOnPath(samples);
  if (samples && isOnPath === false && leaps(samples)) return doubt('its weights leap off their path');
  if (writtenOf(before) - writtenOf(save) > APART_MS && !isOnPath) return doubt('it was written earlier');

  // Folders such as `bert_10` and `bert_20` may be two fine-tunings of one base, which stopped at those epochs.
  const mayBeRun = save.lead.checkpoint?.folder?.restartRule === STEP_FOLDER_RULE && !mayBeStepName(name);
  if (mayBeRun && line.comparesAll && !isOnPath) return doubt('each folder may be a training of its own');

  if (line.isTied) return BY_LAYOUT;
  if (!line.isSteady) return doubt('the numbers in their names follow no schedule of saves');
  if (gap && (line.isCounted || isOnPath !== false)) return BY_COUNTER;
  if (likeness === 'close' && isOnPath) return BY_PATH;
  if (line.isCounted && likeness === 'close') return BY_CLOSENESS;
  if (line.isCounted && !likeness && line.hasFramework) return BY_LAYOUT;
  return doubt(isOnPath === false ? 'their weights lie on no path' : 'only their names say so');
}

/** Sets the links, and cuts the line where one is refuted. Saves that are not whole go with the one before. */
function linkSaves(saves: Save[], line: Line): Save[][] {
  const whole = saves.filter(isWholeSave);
  const cuts = new Set<Save>();
  whole.forEach((save, index) => {
    const before = whole[index - 1];
    const evidence = before && findLink([whole[index - 2], before, save, whole[index + 1]], line);
    if (evidence) save.link = { before, evidence };
    else if (before) cuts.add(save);
  });
  // A path shows that the numbers count one training's saves, so a break against the times is a job that went back.
  const wentBack = whole.some(
    (save, index) => cuts.has(save) && writtenOf(whole[index - 1] as Save) - writtenOf(save) > APART_MS,
  );
  if (!line.isCounted && wentBack && whole.some(({ link }) => link?.evidence === BY_PATH))
    return linkSaves(saves, { ...line, isCounted: true });
  // One number that is no step counts something else, such as seeds or folds, and then no save continues another.
  const { numbers, counts } = (saves[0] as Save).lead.parsed;
  const isIndex = (cuts.size > 0 && numbers.length === 1) || (counts === 'setting' && !line.isCounted);
  if (!isIndex && cuts.size === 0) return [saves];
  const pieces: Save[][] = [];
  for (const save of saves) {
    if (isIndex) save.link = undefined;
    if (isIndex || cuts.has(save) || pieces.length === 0) pieces.push([]);
    pieces.at(-1)?.push(save);
  }
  return pieces;
}

/** A save that has lost its signature goes with the neighbour that was written nearest to it. */
function splitByNetwork(saves: Save[], isTied: boolean): Save[][] {
  const first = saves.find(isSigned);
  if (!first || saves.every((save) => haveSameNetwork(first, save, 'outline') !== false)) return [saves];
  const networks: Save[][] = [];
  // What is left of a framework's torn save is not held against its layout.
  const signed = new Set(saves.filter((save) => isSigned(save) && (!isTied || isWholeSave(save))));
  for (const save of signed) {
    const network = networks.find((own) => haveSameNetwork(own.at(-1) as Save, save, 'outline') !== false);
    if (network) network.push(save);
    else networks.push([save]);
  }
  if (networks.length < 2) return [saves];
  const homes = new Map(networks.flatMap((own) => own.map((save) => [save, own])));
  saves.forEach((save, index) => {
    if (signed.has(save)) return;
    const hasHome = (other: Save): boolean => signed.has(other);
    const [nearest] = [saves.slice(0, index).findLast(hasHome) ?? [], saves.slice(index).find(hasHome) ?? []]
      .flat()
      .sort((a, b) => Math.abs(writtenOf(a) - writtenOf(save)) - Math.abs(writtenOf(b) - writtenOf(save)));
    homes.set(save, homes.get(nearest as Save) as Save[]);
  });
  return networks.map((own) => saves.filter((save) => homes.get(save) === own));
}

/** The trainings among saves that are named alike, each with its oldest save first. */
export function splitLine(given: Save[], context: LineContext): Save[][] {
  const { sampler, isTied, isDeclared } = context;
  const sorted = given.toSorted((a, b) => compareNumbers(a.lead.parsed, b.lead.parsed) ?? 0);
  return splitByNetwork(sorted, isTied).flatMap((saves) => {
    const { parsed } = (saves[0] as Save).lead;
    const isCounted = isLabelled(parsed) || learnUnit(saves) || isTied || isDeclared;
    const whole = saves.filter(isWholeSave);
    if (context.comparesAll && whole.length > 1 && !isDeclared) for (const save of whole) sampler.ask(save);
    const newest = whole.at(-1);
    if (!isCounted && newest && saves.length > 1) {
      // The optimizer's own count may settle what the number is, and spare the second sample.
      const mayCount = entriesOfSave(newest).some(({ facts }) => facts.parts?.includes('optimizer'));
      sampler.ask(newest);
      if (!mayCount || newest.lead.checkpoint?.sample !== undefined) sampler.ask(whole.at(-2));
    }
    const byTime = parsed.counts === 'setting' ? undefined : findOrderByTime(saves);
    const isSteady = isCounted || parsed.counts === 'time' || keepsPace(whole);
    return linkSaves(byTime ?? saves, { ...context, isCounted, isSteady, isReordered: byTime !== undefined });
  });
}
