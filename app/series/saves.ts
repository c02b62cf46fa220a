import type { RunFiles } from '../layout/framework';
import { matchesGlob } from '../layout/globs';
import { modifiedOf, type Artifact, type Checkpoint } from '../model/artifact';
import { groupBy, isDefined } from '../model/collections';
import { guessed, known, type Evidence, type Guessed } from '../model/evidence';
import { holdingOf, type Facts, type Holding } from '../model/facts';
import { isNumbered, parseName, type Name } from '../names/name';
import { parseNames } from '../names/neighbours';
import { findAbsentPartners } from './damage/absent-partners';
import type { JudgeContext } from './context';
import {
  entriesOfSave,
  existingOf,
  findLead,
  isRecent,
  isUnknown,
  isWhole,
  mainsOf,
  wholeFindingOf,
  type Clock,
  type Entry,
  type Save,
  type Slot,
} from './entries';
import { SAME_SAVE_MS } from './habits';
import { joinSlots, momentOf } from './joins';
import { compareTimes } from './order';

const BY_LEFTOVER = known('A backup or temp file stands for it.');
const BY_COUNT = known("Its fellow shards' names say how many there are.");
const NO_ENTRIES: readonly Entry[] = [];
const NO_FACTS: Facts = {};

function toEntry(name: string, parsed: Name, checkpoint?: Checkpoint, evidence?: Evidence): Entry {
  const finding = checkpoint?.folder?.commit?.result.finding ?? checkpoint?.finding;
  const facts = finding && 'facts' in finding ? finding.facts : NO_FACTS;
  const verdict = checkpoint?.finding.verdict ?? 'missing';
  const own = verdict === 'whole' ? 'healthy' : verdict;
  return {
    name,
    parsed,
    checkpoint,
    evidence,
    status: checkpoint?.leftover && !isUnknown(own) ? 'orphaned' : own,
    facts,
    holding: holdingOf(facts),
    modified: checkpoint && modifiedOf(checkpoint),
    step: parsed.step ?? facts.step,
    epoch: parsed.epoch ?? facts.epoch,
    save: undefined,
    series: undefined,
    rank: 0,
  };
}

/** A file that is too torn to tell is taken to hold what its like do. Its name speaks only where no content can. */
function completeHoldings(entries: Entry[]): void {
  const usual = new Map<string, Holding | undefined>();
  for (const entry of entries) if (isWhole(entry)) usual.set(entry.parsed.pattern, entry.holding);
  const called = entries.filter(({ parsed }) => parsed.suggests === 'optimizer');
  const keyOf = (entry: Entry): string => `${entry.parsed.experiment} ${momentOf(entry)}`;
  const models = new Set(
    called.length > 0 ? entries.filter(({ parsed }) => parsed.suggests !== 'optimizer').map(keyOf) : [],
  );
  for (const entry of entries) {
    if (!isWhole(entry) && (!entry.holding || entry.facts.mayHoldMore))
      entry.holding = usual.get(entry.parsed.pattern) ?? entry.holding;
    if (entry.parsed.suggests === 'state') entry.holding ??= 'bookkeeping';
  }
  // An optimizer that someone wrote themselves has no structure that we know, but it lies beside its model.
  for (const entry of called)
    if (models.has(keyOf(entry)) && !(isWhole(entry) && entry.holding === 'full')) entry.holding = 'optimizer';
}

/** Sorts a folder's checkpoints into saves, and gives each its status. */
export function collectSaves(
  artifacts: Artifact[],
  run: RunFiles,
  { clock, frameworks, config }: JudgeContext,
): Save[] {
  const checkpoints = artifacts.filter((artifact) => artifact.kind === 'checkpoint');
  const byName = groupBy(checkpoints, ({ name, leftover }) => leftover?.of ?? name);
  const names = parseNames(byName.keys());
  const otherNames = new Set(artifacts.filter(({ kind }) => kind !== 'checkpoint').map(({ name }) => name));
  const missing = (name: string, evidence: Evidence): Entry =>
    toEntry(name, names.get(name) ?? parseName(name), undefined, evidence);
  const missingSlot = (name: string, evidence: Evidence): Slot => ({
    name,
    leftovers: NO_ENTRIES,
    main: missing(name, evidence),
  });

  const entries: Entry[] = [];
  const slots = [...byName].map(([name, own]): Slot => {
    const members = own.map((one) => toEntry(one.name, names.get(name) as Name, one));
    entries.push(...members);
    const main = members.find((entry) => entry.name === name);
    const leftovers = main && members.length === 1 ? NO_ENTRIES : members.filter((entry) => entry !== main);
    return { name, main, leftovers, declared: config.series?.find((glob) => matchesGlob(name, glob)) };
  });
  completeHoldings(entries);

  const saves = joinSlots(slots, frameworks.savesAmong(run.names), config).map(({ slots, line, grouping }): Save => {
    const lead = findLead(slots.map(existingOf)) as Entry;
    for (const slot of slots) {
      // A lone temp file does not show that its name ever existed. A backup does, and a partner needs it.
      const isExpected =
        slots.length > 1 || slot.leftovers.some((entry) => entry.checkpoint?.leftover?.kind === 'backup');
      if (isExpected && !otherNames.has(slot.name)) slot.main ??= missing(slot.name, BY_LEFTOVER);
    }
    const formatAt = (name: string): string | undefined =>
      wholeFindingOf(existingOf(slots.find((slot) => slot.name === name) as Slot))?.format;
    const absent = frameworks
      .absentFiles(
        slots.map(({ name }) => name),
        formatAt,
      )
      .filter((name) => !otherNames.has(name));
    const isJoined = slots.length > 1;
    return {
      slots: absent.length > 0 ? [...slots, ...absent.map((name) => missingSlot(name, BY_COUNT))] : slots,
      lead,
      line,
      declared: slots[0]?.declared,
      grouping: isJoined ? grouping : undefined,
      doubt: isJoined ? doubtTwoSaves(slots) : slots[0]?.main?.checkpoint?.folder?.doubt,
      isMixed: isJoined && holdsTwoSteps(slots),
      link: undefined,
    };
  });
  for (const { save, name, evidence } of findAbsentPartners(saves)) {
    if (evidence.basis === 'known') save.slots.push(missingSlot(name, evidence));
    else save.doubt ??= evidence;
  }
  const isLive = entries.some((entry) => isTouched(entry, clock));
  if (isLive) for (const save of saves) markWriting(save, clock);
  const absent = frameworks.absentFromRun(run);
  if (absent) {
    const slot = missingSlot(absent.name, absent.evidence);
    const lead = Object.assign(slot.main as Entry, isLive && { status: 'writing' });
    saves.push({ slots: [slot], lead, line: absent.name, activeAt: isLive ? clock.now : undefined });
  }
  return saves;
}

/** A scheduler may count steps in a way of its own. */
const countedMains = (slots: Slot[]): Entry[] =>
  mainsOf({ slots }).filter((main) => isWhole(main) && main.holding !== 'bookkeeping' && main.facts.step !== undefined);

/** Files that are written again under fixed names can be left from two saves, and so can the shards of one name. */
function holdsTwoSteps(slots: Slot[]): boolean {
  const keyOf = ({ parsed }: Entry): string => (isNumbered(parsed) ? parsed.stem : parsed.role);
  return [...groupBy(countedMains(slots), keyOf).values()].some((alike) => {
    const steps = alike.map(({ facts }) => facts.step).filter(isDefined);
    return steps.some((step) => Math.abs(step - (steps[0] as number)) > 1);
  });
}

/** Two networks under fixed names that differ in both step and time are probably left from two saves. */
function doubtTwoSaves(slots: Slot[]): Guessed | undefined {
  const [first, ...others] = countedMains(slots).filter(({ parsed }) => !isNumbered(parsed));
  const odd = others.find(
    (one) => one.facts.step !== first?.facts.step && Math.abs(compareTimes(one, first as Entry)) > SAME_SAVE_MS,
  );
  return first && odd && guessed(`${first.name} and ${odd.name} hold different steps, so they may be of two saves.`);
}

function isChanging({ checkpoint }: Entry): boolean {
  return checkpoint !== undefined && 'changing' in checkpoint.finding && checkpoint.finding.changing === true;
}

const isTouched = (entry: Entry, clock: Clock): boolean => isChanging(entry) || isRecent(entry.modified, clock);

function markWriting(save: Save, clock: Clock): void {
  const entries = entriesOfSave(save);
  const touched = (entry: Entry): number | undefined => (isChanging(entry) ? clock.now : entry.modified);
  const recent = entries.filter((entry) => isTouched(entry, clock));
  if (recent.length === 0) return;
  save.activeAt = Math.max(...recent.map((entry) => touched(entry) ?? 0));

  // A finished save is not the one that left an old temp file, or a live job would shield those for ever.
  const finished = recent.every(({ status }) => status === 'healthy') && save.slots.every(({ main }) => isWhole(main));
  for (const entry of entries) {
    if (finished && entry.checkpoint?.leftover?.kind === 'temp') continue;
    if (entry.status === 'torn' || entry.status === 'orphaned' || entry.status === 'missing') entry.status = 'writing';
  }
}
