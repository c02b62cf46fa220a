import { matchesGlob } from '../layout/globs';
import { gapsOf, greatest, groupBy, median } from '../model/collections';
import { known, type Known } from '../model/evidence';
import { holdsWeights } from '../model/facts';
import { CONFIG_FILE, type RunConfig } from '../model/run-config';
import { isNumbered } from '../names/name';
import { existingOf, isWhole, sizeOf, slotNameOf, type Entry, type Slot } from './entries';
import { SAME_SAVE_MS, SHARE_OF_INTERVAL } from './habits';
import { compareTimes } from './order';

/** Decides which files are the parts of one save. A number that they share is not enough. */

export const BY_FRAMEWORK = known('Their framework names them as the files of one save.');
export const BY_CONFIG = known(`${CONFIG_FILE} says that they make one save.`);
const BY_NAMES = known('Their names give each a rank or a role in one save.');
const BY_CONTENTS = known(
  'They complete each other: one holds the weights, and another their optimizer or other state.',
);
const BY_HABIT = known('They were written together, at one step, in save after save.');

/** Past this many, a folder holds a collection of models, and no job's parts. */
const MOST_STRANDS = 200;

/** The longest that one job pauses between two files of a save, and the slowest that it writes them. */
const [PAUSE_MS, SLOW_BYTES_PER_MS] = [15_000, 20_000];

export interface Join {
  slots: Slot[];
  /** The same for the saves that are made of the same files. */
  line: string;
  grouping?: Known;
}

/** The files of one stem, through all of the saves: every `G_*.pth`, and `G_last.pth`. */
interface Strand {
  byMoment: Map<string, Slot[]>;
  /** The file that shows best what they all hold. */
  typical: Entry;
  /** The strands that it has been joined to, itself included. They share this object. */
  crew: { strands: Strand[]; grouping?: Known };
}

/** The numbers in a name, and its word such as `last`. Files that differ in this are never one save. */
export const momentOf = ({ parsed }: Entry): string => `${parsed.numbers.join()} ${parsed.standing ?? ''}`;

const isModel = ({ typical: { holding } }: Strand): boolean => holding === undefined || holdsWeights(holding);

const holdsFullState = ({ byMoment }: Strand): boolean =>
  [...byMoment.values()].flat().some((slot) => existingOf(slot).holding === 'full');

const hasOptimizer = ({ crew }: Strand): boolean =>
  crew.strands.some(({ typical: { holding } }) => holding === 'full' || holding === 'optimizer');

/** For each moment that both have, when the first of their files was written, and how long before the other. */
function sharedTimes(a: Strand, b: Strand): { time: number; spread: number; isNumbered: boolean }[] {
  return [...a.byMoment].flatMap(([moment, [slot]]) => {
    const other = b.byMoment.get(moment)?.[0];
    if (!slot || !other) return [];
    const [own = 0, others = 0] = [slot, other].map((one) => existingOf(one).modified);
    return {
      time: Math.min(own, others),
      spread: Math.abs(own - others),
      isNumbered: isNumbered(existingOf(slot).parsed),
    };
  });
}

const usualGap = (times: number[]): number => median(gapsOf(times.sort((a, b) => a - b))) ?? 0;

/** Whether the two were written within a small share of the time between saves, time after time. A copy hides that. */
function areInLockstep(a: Strand, b: Strand): boolean {
  const all = sharedTimes(a, b);
  const numbered = all.filter(({ isNumbered }) => isNumbered);
  // A kill can leave the files called `last` from two saves, so they count only where a second time is lacking.
  const shared = numbered.length === 1 ? all : numbered;
  const span = SHARE_OF_INTERVAL * usualGap(shared.map(({ time }) => time));
  // Two networks that each have an optimizer may be two jobs', unless one file begins as the other ends.
  const limit = [a, b].every(hasOptimizer)
    ? PAUSE_MS + (sizeOf(a.typical) + sizeOf(b.typical)) / SLOW_BYTES_PER_MS
    : span;
  // A kill leaves one save without its partner, and no more.
  const ended = shared.reduce((last, { time, spread }) => Math.max(last, time + spread), -Infinity);
  const isLater = ([slot]: Slot[]): boolean => {
    const { parsed, modified = 0 } = existingOf(slot as Slot);
    return isNumbered(parsed) && modified > ended;
  };
  const goesOnAlone = [a, b].some(({ byMoment }) => [...byMoment.values()].filter(isLater).length > 1);
  return !goesOnAlone && shared.length > 1 && shared.every(({ spread }) => spread < Math.min(span, limit));
}

function wereWrittenTogether(a: Strand, b: Strand): boolean {
  const shared = sharedTimes(a, b);
  const span = Math.max(SAME_SAVE_MS, SHARE_OF_INTERVAL * usualGap(shared.map(({ time }) => time)));
  return shared.some(({ spread }) => spread <= span);
}

/** Of `candidates`, those whose names have most in common with the strand's, so that each seed finds its own. */
function nearestByName({ typical: { parsed } }: Strand, candidates: Strand[]): Strand[] {
  const words = parsed.experiment.split(' ');
  const nearness = ({ typical: { parsed: other } }: Strand): number =>
    other.experiment === parsed.experiment
      ? Infinity
      : other.experiment.split(' ').filter((word) => word && words.includes(word)).length;
  const most = Math.max(...candidates.map(nearness));
  return candidates.filter((one) => nearness(one) === most);
}

/** Why two strands that hold weights are parts of one save, if they are. */
function joinModels(a: Strand, b: Strand, models: Strand[]): Known | undefined {
  const [own, other] = [a.typical, b.typical];
  const shared = sharedTimes(a, b).length;
  const isSameNetwork = own.facts.signature !== undefined && own.facts.signature === other.facts.signature;
  if (own.parsed.experiment === other.parsed.experiment && own.parsed.role !== other.parsed.role) {
    if (own.parsed.role && other.parsed.role) return BY_NAMES;
    // Beside a full state, an average that only one step has is an export.
    if (isNumbered(own.parsed) && (shared > 1 || ![a, b].some(holdsFullState))) return BY_NAMES;
  }
  const alike = models.filter((one) => one !== a && one.typical.facts.signature === other.facts.signature);
  const differInSetting = own.parsed.stem.replace(/[\d.]+/g, '') === other.parsed.stem.replace(/[\d.]+/g, '');
  // Of two copies of a network, one with no optimizer is the other's average. Two jobs would each have their own.
  const isAverage = !hasOptimizer(a) && hasOptimizer(b);
  if ((isSameNetwork && !isAverage) || differInSetting || !nearestByName(a, alike).includes(b)) return undefined;
  if (own.facts.optimizesMore && other.holding === 'weights' && wereWrittenTogether(a, b)) return BY_CONTENTS;
  return areInLockstep(a, b) ? BY_HABIT : undefined;
}

/** Why a strand with no weights of its own belongs with a model's, if it does. */
function joinState(state: Strand, model: Strand): Known | undefined {
  const { holding, parsed, facts } = state.typical;
  const { experiment } = model.typical.parsed;
  const isNamesake =
    parsed.experiment === experiment || (experiment !== '' && parsed.experiment.split(' ').includes(experiment));
  if (holding === 'optimizer') return isNamesake || wereWrittenTogether(state, model) ? BY_CONTENTS : undefined;
  const isState =
    !!facts.parts?.length || parsed.suggests === 'state' || (holding === 'bookkeeping' && isNumbered(parsed));
  return isState && wereWrittenTogether(state, model) ? BY_CONTENTS : undefined;
}

function findStrands(slots: Slot[]): Strand[] {
  const standing = (entry: Entry): number => 2 * Number(isWhole(entry)) + Number(isNumbered(entry.parsed));
  return [...groupBy(slots, (slot) => `${slot.declared} ${existingOf(slot).parsed.stem}`).values()].map((own) => {
    const typical = greatest(own.map(existingOf).reverse(), (a, b) => standing(a) - standing(b)) as Entry;
    const strand: Strand = {
      byMoment: groupBy(own, (slot) => momentOf(existingOf(slot))),
      typical,
      crew: { strands: [] },
    };
    strand.crew.strands.push(strand);
    return strand;
  });
}

function joinStrands(strands: Strand[], { together }: RunConfig): void {
  const models = strands.filter(isModel);
  const declaredOf = ({ byMoment }: Strand): string | undefined => [...byMoment.values()][0]?.[0]?.declared;
  const isTogether = ({ typical }: Strand): boolean =>
    together?.some((glob) => matchesGlob(slotNameOf(typical), glob)) === true;
  for (const strand of [...strands.filter((one) => !isModel(one)), ...models]) {
    const candidates = isModel(strand) ? models : nearestByName(strand, models);
    for (const other of strands) {
      const areApart = declaredOf(strand) && declaredOf(other) && declaredOf(strand) !== declaredOf(other);
      if (other.crew === strand.crew || areApart || sharedTimes(strand, other).length === 0) continue;
      // A folder that holds weights is a save by itself, unless its optimizer lies elsewhere.
      const isFolder = [strand, other].some(({ typical }) => typical.checkpoint?.folder);
      let grouping = isTogether(strand) && isTogether(other) ? BY_CONFIG : undefined;
      if (candidates.includes(other) && !(isFolder && strand.typical.holding !== 'optimizer'))
        grouping ??= isModel(strand) ? joinModels(strand, other, models) : joinState(strand, other);
      if (!grouping) continue;
      const crew = { strands: [...strand.crew.strands, ...other.crew.strands], grouping };
      if ([strand, other].some((one) => one.crew.grouping === BY_CONFIG)) crew.grouping = BY_CONFIG;
      for (const member of crew.strands) member.crew = crew;
    }
  }
}

/** Some jobs number their weights, and keep only the newest optimizer state, under a fixed name. */
function withRollingOptimizer(joins: Join[]): Join[] {
  const fileOf = ({ slots }: Join): Entry => existingOf(slots[0] as Slot);
  const state = joins.find((one) => fileOf(one).holding === 'optimizer' && !isNumbered(fileOf(one).parsed));
  if (!state) return joins;
  const distance = (one: Join): number => Math.abs(compareTimes(fileOf(one), fileOf(state)));
  const models = joins.filter((one) => fileOf(one).holding === 'weights' && isNumbered(fileOf(one).parsed));
  const model = greatest(models.toReversed(), (a, b) => distance(b) - distance(a));
  if (!model || distance(model) > SAME_SAVE_MS) return joins;
  Object.assign(model, { slots: [...model.slots, ...state.slots], grouping: BY_CONTENTS });
  return joins.filter((one) => one !== state);
}

/** `saveOf` gives the same key for the files that a framework knows to be one save. */
export function joinSlots(
  slots: Slot[],
  saveOf: ((name: string) => string | undefined) | undefined,
  config: RunConfig,
): Join[] {
  const alone = (slot: Slot): Join => ({ slots: [slot], line: `${slot.declared} ${existingOf(slot).parsed.pattern}` });
  const claimed = groupBy(slots, ({ name }) => saveOf?.(name));
  const loose = claimed.get(undefined) ?? [];
  claimed.delete(undefined);
  const joins = [...claimed].map(([key = '', own]): Join => {
    return { slots: own, line: key.replace(/\d+(?=\D*$)|(?<=(epoch|step)\D?)\d+/g, '#'), grouping: BY_FRAMEWORK };
  });
  if (new Set(loose.map((slot) => momentOf(existingOf(slot)))).size === loose.length)
    return joins.concat(withRollingOptimizer(loose.map(alone)));

  const strands = findStrands(loose);
  if (strands.length <= MOST_STRANDS) joinStrands(strands, config);
  const crews = new Map(
    strands.flatMap(({ byMoment, crew }) => [...byMoment.values()].flat().map((slot) => [slot, crew])),
  );
  for (const [index, [crew, crewSlots]] of [...groupBy(loose, (slot) => crews.get(slot) as Strand['crew'])].entries()) {
    for (const own of groupBy(crewSlots, (slot) => momentOf(existingOf(slot))).values()) {
      const { parsed } = existingOf(own[0] as Slot);
      // Two files for one place in a save, such as `last.ckpt` and `last-v1.ckpt`, are saves of their own.
      const places = groupBy(own, (slot) => `${existingOf(slot).parsed.stem} ${existingOf(slot).parsed.ranks.join()}`);
      const firsts = [...places.values()].map(([slot]) => slot as Slot);
      const others = own.filter((slot) => !firsts.includes(slot));
      const isLone = crew.strands.length === 1 && parsed.ranks.length === 0;
      const line = `${index} ${parsed.numbers.length} ${parsed.standing}`;
      joins.push(
        isLone ? alone(firsts[0] as Slot) : { slots: firsts, line, grouping: crew.grouping ?? BY_NAMES },
        ...others.map(alone),
      );
    }
  }
  return joins;
}
