import { allOf, greatest, groupBy } from '../model/collections';
import { guessed, type Evidence, type Guessed } from '../model/evidence';
import { globOf, isNumbered } from '../names/name';
import {
  counterOf,
  entriesOfSave,
  firstTimeOf,
  isWhole,
  isWholeSave,
  lastTimeOf,
  writtenOf,
  type Entry,
  type Save,
} from './entries';
import { APART_MS } from './habits';
import { splitLine, type LineContext } from './links';
import { haveSameNetwork } from './networks';
import { compareProgress, compareTimes, hasProgress } from './order';
import { findResumePoints, type ResumePoints } from './resume';
import { findEarlierTry, type TryContext } from './tries';
import { compareWeights } from './weights';

/** The saves of one training. */
export interface Series extends ResumePoints {
  /** A glob for its saves, or the name of one where a glob would not tell it from another series. */
  name: string;
  /** The oldest first. */
  saves: Save[];
  /** The series that took its place when the job went back, and how that is known. */
  overtaken?: { by: Series; evidence: Evidence };
  /** Why its furthest saves may be of an earlier try, and which those are. */
  doubt?: Guessed;
  doubted?: Save[];
}

export type SeriesContext = Omit<LineContext, 'isDeclared'> &
  TryContext & {
    /** The framework's saves are one training's, even under several patterns of names. */
    tiesNames: boolean;
    /** The name that the run's pointer gives. */
    pointed: string | undefined;
  };

/** A series while its saves are being gathered. */
interface Draft {
  key: string;
  /** Each is in order already. */
  lines: Save[][];
  /** It is one of several trainings under one pattern of names. */
  isPiece: boolean;
}

const newestOf = ({ lines }: Draft): Save => lines[0]?.findLast(isWholeSave) ?? (lines[0]?.at(-1) as Save);

/** A framework ties the saves of its several callbacks together, but not those of several seeds. */
const keyOf = ({ lead: { parsed }, declared }: Save, { tiesNames }: SeriesContext): string =>
  declared ?? (tiesNames ? parsed.settings : parsed.subject.join(' '));

/** Whether a save under a name of its own, such as `last_good.pt`, holds the training of a series. */
function fitsAsStranger(save: Save, draft: Draft, { sampler }: SeriesContext): boolean {
  const newest = newestOf(draft);
  const [own, others] = [save.lead.parsed, newest.lead.parsed];
  const extendsName = others.subject.every((word) => own.subject.includes(word));
  if (save.declared || own.settings !== others.settings) return false;
  if (!extendsName && (isNumbered(own) || !isNumbered(others))) return false;
  // What is further on, and yet was there first, is what the training began from.
  const gap = compareProgress(counterOf(save), counterOf(newest)) ?? 0;
  if (gap > 0 && writtenOf(save) < firstTimeOf(draft.lines[0] ?? [])) return false;
  // Only a save that could be resumed from is worth the samples.
  if (gap <= 0 || !isWholeSave(save)) return true;
  return compareWeights(sampler.ask(save), sampler.ask(newest)) !== 'unrelated';
}

/** Puts a save that has no line of its own with the series that its content fits. Returns whether there is one. */
function findHome(save: Save, drafts: Draft[], context: SeriesContext): boolean {
  const key = keyOf(save, context);
  const fitting = drafts.filter((draft) => haveSameNetwork(save, newestOf(draft), 'outline') !== false);
  const named = fitting.filter((draft) => draft.key === key);
  const isStranger = named.length === 0 && key !== '';
  const homes = named.length > 0 ? named : fitting.filter((one) => !isStranger || fitsAsStranger(save, one, context));
  const distance = (draft: Draft): number => Math.abs(writtenOf(save) - writtenOf(newestOf(draft)));
  const home = greatest(homes, (a, b) => distance(b) - distance(a));
  if (!home) return false;

  const began = firstTimeOf(home.lines[0] ?? []);
  const isOnly = homes.every((other) => other === home || lastTimeOf(other.lines[0] ?? []) < began - APART_MS);
  const isSame = haveSameNetwork(save, newestOf(home), 'signature');
  const { name } = save.lead;
  // With nothing left of its content, a name without a stem is enough only where there is one series.
  if (isStranger || !isOnly || isSame === false || (!isSame && named.length === 0 && drafts.length > 1))
    save.misfit = guessed(`${name} may be of another training than the saves beside it.`);
  save.isStranger = isStranger;
  home.lines.push([save]);
  return true;
}

function gather(saves: Save[], context: SeriesContext): Draft[] {
  const [drafts, lone]: [Draft[], Save[]] = [[], []];
  for (const line of groupBy(saves, (save) => (isNumbered(save.lead.parsed) ? save.line : save)).values()) {
    const [first] = line as [Save];
    const pieces = isNumbered(first.lead.parsed) ? splitLine(line, { ...context, isDeclared: !!first.declared }) : [];
    if (line.length === 1) lone.push(first);
    for (const piece of line.length > 1 ? pieces : []) {
      const draft = { key: keyOf(first, context), lines: [piece], isPiece: pieces.length > 1 };
      const isSame = (other: Draft): boolean =>
        other.key === draft.key &&
        !(other.isPiece && draft.isPiece) &&
        haveSameNetwork(newestOf(other), newestOf(draft), 'outline') !== false;
      const same = drafts.find(isSame);
      if (same) same.lines.push(piece);
      else drafts.push(draft);
    }
  }
  // Those whose names say most about a training begin a series before the others look for one.
  const claim = ({ lead: { parsed, checkpoint } }: Save): number =>
    2 * Number(isNumbered(parsed)) +
    Number(parsed.subject.length === 0) -
    4 * Number(checkpoint?.leftover?.kind === 'temp');
  for (const save of lone.sort((a, b) => claim(b) - claim(a) || Number(isWholeSave(b)) - Number(isWholeSave(a))))
    if (!findHome(save, drafts, context)) drafts.push({ key: keyOf(save, context), lines: [[save]], isPiece: false });
  return drafts;
}

/** A job writes `last.pt` again at every save, and so it does `checkpoint.pth` beside its numbered copies. */
function markRewritten(saves: Save[]): void {
  if (saves.every(({ lead }) => isNumbered(lead.parsed))) return;
  const stems = new Set(saves.map(({ lead }) => isNumbered(lead.parsed) && lead.parsed.stem));
  for (const save of saves) {
    const { parsed } = save.lead;
    const isSoNamed = parsed.standing ? parsed.standing === 'last' : stems.has(parsed.stem);
    save.isRewritten = isSoNamed && !isNumbered(parsed) && !save.isStranger;
  }
}

/** What takes a place in the order: a numbered save, or one file of a save whose name is written again and again. */
interface Place {
  entry: Entry;
  entries: readonly Entry[];
  save: Save;
}

const placesOf = (save: Save): Place[] =>
  isNumbered(save.lead.parsed)
    ? [{ entry: counterOf(save), entries: entriesOfSave(save), save }]
    : entriesOfSave(save).map((entry) => ({ entry, entries: [entry], save }));

/** Times mislead after a copy, so a whole file that only they could place goes first, unless it always holds the newest. */
const isPlaced = ({ entry, save }: Place): boolean =>
  !isWhole(entry) || save.isRewritten === true || (hasProgress(entry) && !save.isStranger);

const comparePlaces = (a: Place, b: Place): number =>
  compareProgress(a.entry, b.entry) ?? (Number(isPlaced(a)) - Number(isPlaced(b)) || compareTimes(a.entry, b.entry));

/** Gives every file a rank. The lines are merged into the longest, so the order is total whatever counters each has. */
function sortSeries(lines: Save[][]): Save[] {
  const hasCounter = (places: Place[]): number => Number(places.some(({ entry }) => hasProgress(entry)));
  const runs = allOf(lines, (line) =>
    line.length > 1 ? [allOf(line, placesOf)] : allOf(line, placesOf).map((place) => [place]),
  ).sort((a, b) => hasCounter(b) - hasCounter(a) || b.length - a.length);
  const order = runs.shift() ?? [];
  for (const run of runs) {
    let at = order.length;
    for (const place of run.toReversed()) {
      while (at > 0 && comparePlaces(place, order[at - 1] as Place) < 0) at--;
      order.splice(at, 0, place);
    }
  }
  order.forEach(({ entry, entries, save }, index) => {
    const before = order[index - 1];
    const isTwin = before && before.save.line !== save.line && compareProgress(entry, before.entry) === 0;
    const rank = isTwin ? before.entry.rank : index;
    for (const one of entries) one.rank = rank;
  });
  return allOf(lines, (line) => line).sort((a, b) => counterOf(a).rank - counterOf(b).rank);
}

function toSeries(saves: Save[], isNamedByGlob: boolean): Series {
  const points = findResumePoints(saves);
  const numbered = saves.findLast((save) => isNumbered(save.lead.parsed) && !save.isStranger);
  const [first] = saves as [Save];
  const { lead, declared } = numbered ?? first;
  const series = { name: isNamedByGlob ? (declared ?? globOf(lead.parsed)) : lead.name, saves, ...points };
  for (const save of saves)
    for (const entry of entriesOfSave(save)) {
      entry.save = save;
      entry.series = series;
    }
  return series;
}

function isCountedOnlyByOptimizer(save: Save): boolean {
  const { step, epoch, parsed } = counterOf(save);
  const hasOptimizer = entriesOfSave(save).some(({ facts }) => facts.parts?.includes('optimizer'));
  return hasOptimizer && (step ?? epoch) === undefined && !isNumbered(parsed);
}

/** Sorts a folder's saves into trainings. Names propose each, and what the saves hold confirms or refutes it. */
export function findSeries(all: Save[], context: SeriesContext): Series[] {
  return gather(all, context).flatMap(({ lines, isPiece }) => {
    markRewritten(allOf(lines, (line) => line));
    // An optimizer's count can place a file that has no counter, but only if its neighbours' counts are read too.
    const heads = lines.length > 1 ? lines.flatMap((line) => line.findLast(isWholeSave) ?? []) : [];
    if (heads.some(isCountedOnlyByOptimizer)) for (const head of heads) context.sampler.ask(head);
    const saves = sortSeries(lines);
    const pointed = saves.find(({ slots }) => slots.some(({ name }) => name === context.pointed));
    const earlier = findEarlierTry(saves, pointed, context);
    if (!earlier || (earlier.evidence.basis === 'guessed' && saves.some(({ declared }) => declared)))
      return toSeries(saves, !isPiece);
    const { evidence } = earlier;
    const isEarlier = new Set(earlier.saves);
    const doubt = guessed('It was written last, so it may be the newest save of a job that started over.');
    for (const { link } of earlier.saves) if (link && !isEarlier.has(link.before)) link.evidence = doubt;
    if (evidence.basis === 'guessed')
      return Object.assign(toSeries(saves, !isPiece), { doubt: evidence, doubted: earlier.saves });
    const by = toSeries(
      saves.filter((save) => !isEarlier.has(save)),
      !isPiece,
    );
    return [Object.assign(toSeries(earlier.saves, false), { overtaken: { by, evidence } }), by];
  });
}
