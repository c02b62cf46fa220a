import type { RunFiles } from '../layout/framework';
import { isAccessoryName, isPartName, lineOf, networkOf, withoutRank } from '../layout/roles';
import { hasCounter, progressInName } from '../layout/steps';
import { modifiedOf, type Artifact, type Checkpoint } from '../model/artifact';
import { groupBy, isDefined } from '../model/collections';
import { guessed, known, type Evidence, type Guessed } from '../model/evidence';
import type { Contents } from '../model/finding';
import { findAbsentPartners } from './absent-partners';
import type { JudgeContext } from './context';
import {
  entriesOfSave,
  isRecent,
  isUnknown,
  isWhole,
  wholeFindingOf,
  type Clock,
  type Entry,
  type Save,
  type Slot,
} from './entries';
import { discountGenerations } from './generations';
import { groupByFramework, groupFiles, type FileGroup } from './grouping';
import { writingSpan } from './habits';
import { compareTimes } from './order';
import { seriesTags } from './series-tags';

const BY_LEFTOVER = known('A backup or temp file stands for it.');
const BY_COUNT = known("Its fellow shards' names say how many there are.");
const NO_ENTRIES: readonly Entry[] = [];

function contentsOf(finding: Checkpoint['finding']): Contents {
  return 'contents' in finding ? finding.contents : {};
}

function toEntry(checkpoint: Checkpoint): Entry {
  const { name, leftover, finding } = checkpoint;
  const named = progressInName(leftover?.of ?? name);
  const contents = contentsOf(checkpoint.folder?.commit?.result.finding ?? finding);
  const position = { named, contents, modified: modifiedOf(checkpoint) };
  const own = finding.verdict === 'whole' ? 'healthy' : finding.verdict;
  return { name, checkpoint, position, status: leftover && !isUnknown(own) ? 'orphaned' : own };
}

function missingEntry(name: string, evidence?: Evidence): Entry {
  const position = { named: progressInName(name), contents: {}, modified: undefined };
  return { name, checkpoint: undefined, position, status: 'missing', evidence };
}

/** Sorts a folder's checkpoints into saves, and gives each its status. */
export function collectSaves(
  artifacts: Artifact[],
  run: RunFiles,
  { clock, frameworks, config }: JudgeContext,
): Save[] {
  const entries = artifacts.filter((artifact) => artifact.kind === 'checkpoint').map(toEntry);
  discountGenerations(entries);
  const bySlot = groupBy(entries, ({ name, checkpoint }) => checkpoint?.leftover?.of ?? name);
  const otherNames = new Set(artifacts.filter(({ kind }) => kind !== 'checkpoint').map(({ name }) => name));
  const [files, folders]: [string[], string[]] = [[], []];
  bySlot.forEach((members, name) =>
    (members.some(({ checkpoint }) => checkpoint?.folder) ? folders : files).push(name),
  );
  // A folder is a whole save, whatever else carries its step.
  const contentsAt = (name: string): Contents => {
    const members = bySlot.get(name) ?? [];
    return (members.find(isWhole) ?? members[0])?.position.contents ?? {};
  };
  const tagOf = seriesTags(files, config);
  const [claimed, loose] = groupByFramework(files, frameworks.savesAmong(run.names));
  const groups = groupFiles(loose, contentsAt, tagOf, config).concat(
    claimed,
    folders.map((name) => ({ names: [name] })),
  );
  const lineOfGroup = linesOf(groups, contentsAt);

  const toSlot = (name: string, _: number, names: string[]): Slot => {
    const members = bySlot.get(name) ?? [];
    if (members.length === 1 && members[0]?.name === name) return { name, leftovers: NO_ENTRIES, main: members[0] };
    const leftovers = members.filter((entry) => entry.name !== name);
    // A lone temp file does not show that its name ever existed. A backup does, and a partner needs it.
    const expected = names.length > 1 || leftovers.some((entry) => entry.checkpoint?.leftover?.kind === 'backup');
    const main = members.find((entry) => entry.name === name);
    return {
      name,
      leftovers,
      main: main ?? (expected && !otherNames.has(name) ? missingEntry(name, BY_LEFTOVER) : undefined),
    };
  };
  const saves = groups.map(({ names, grouping, key }): Save => {
    const slots = names.map(toSlot);
    const doubt = slots.length > 1 ? doubtTwoSaves(slots) : slots[0]?.main?.checkpoint?.folder?.doubt;
    return {
      slots,
      // Where a framework saves each network by itself, each is a line.
      line: withTag(withTag(lineOfGroup(names), (key && networkOf(key)) || undefined), tagOf(names[0] ?? '')),
      grouping,
      prefix: key !== undefined && names.every((name) => name.startsWith(key)) ? key : undefined,
      doubt,
      isMixed: slots.length > 1 && holdsTwoSteps(slots),
      activeAt: undefined,
    };
  });
  const addMissing = (save: Save, name: string, evidence: Evidence): void =>
    void save.slots.push({ name, leftovers: NO_ENTRIES, main: missingEntry(name, evidence) });
  const formatAt = (name: string): string | undefined => wholeFindingOf(bySlot.get(name)?.find(isWhole))?.format;
  groups.forEach(({ names }, index) =>
    frameworks
      .absentFiles(names, formatAt)
      .filter((name) => !otherNames.has(name))
      .forEach((name) => addMissing(saves[index] as Save, name, BY_COUNT)),
  );
  for (const { save, name, evidence } of findAbsentPartners(saves)) {
    if (evidence.basis === 'known') addMissing(save, name, evidence);
    else save.doubt ??= evidence;
  }
  const isLive = entries.some((entry) => isTouched(entry, clock));
  if (isLive) for (const save of saves) markWriting(save, clock);
  const absent = frameworks.absentFromRun(run);
  if (absent) {
    const main = { ...missingEntry(absent.name, absent.evidence), ...(isLive && { status: 'writing' as const }) };
    saves.push({
      slots: [{ name: absent.name, leftovers: NO_ENTRIES, main }],
      line: '',
      activeAt: isLive ? clock.now : undefined,
    });
  }
  return saves;
}

const withTag = (line: string, tag: string | undefined): string => (tag === undefined ? line : `${line} ${tag}`);

/** A save's line is its model file's. A file that is alone at its step has the line of the saves that have its like. */
function linesOf(groups: FileGroup[], contentsAt: (name: string) => Contents): (names: string[]) => string {
  const isModel = (name: string): boolean =>
    !isPartName(name) && contentsAt(name).state !== 'optimizer' && contentsAt(name).tensors !== 0;
  const ownLine = (names: string[]): string => lineOf(names.find(isModel) ?? names[0] ?? '');
  const bySeries = new Map<string, string>();
  const keyOf = (name: string): string => `${progressInName(name).series}/${lineOf(name)}`;
  for (const { names } of groups)
    if (names.length > 1) for (const name of names) bySeries.set(keyOf(name), ownLine(names));
  return (names) => (bySeries.size > 0 ? bySeries.get(keyOf(names[0] ?? '')) : undefined) ?? ownLine(names);
}

/**
 * Files that are written again under fixed names can be left from two saves, and so can the shards of one name.
 * Two networks, or a scheduler, may count steps in ways of their own.
 */
function holdsTwoSteps(slots: Slot[]): boolean {
  const comparable = slots.filter(({ name, main }) => isWhole(main) && !isAccessoryName(name));
  const keyOf = ({ name }: Slot): string => (hasCounter(name) ? withoutRank(name) : networkOf(name));
  return [...groupBy(comparable, keyOf).values()].some((alike) => {
    const steps = alike.map(({ main }) => main?.position.contents.step).filter(isDefined);
    return steps.some((step) => Math.abs(step - (steps[0] as number)) > 1);
  });
}

/** Two networks under fixed names that differ in both step and time are probably left from two saves. */
function doubtTwoSaves(slots: Slot[]): Guessed | undefined {
  const [first, ...others] = slots
    .filter(({ name }) => !hasCounter(name) && !isAccessoryName(name))
    .flatMap(({ main }) => (main && isWhole(main) && main.position.contents.step !== undefined ? main : []));
  const isApart = ({ position }: Entry): boolean =>
    position.contents.step !== first?.position.contents.step &&
    Math.abs(compareTimes(position, (first as Entry).position)) > writingSpan([]);
  const odd = others.find(isApart);
  return first && odd && guessed(`${first.name} and ${odd.name} hold different steps, so they may be of two saves.`);
}

function isChanging({ checkpoint }: Entry): boolean {
  return checkpoint !== undefined && 'changing' in checkpoint.finding && checkpoint.finding.changing === true;
}

const isTouched = (entry: Entry, clock: Clock): boolean =>
  isChanging(entry) || isRecent(entry.position.modified, clock);

function markWriting(save: Save, clock: Clock): void {
  const entries = entriesOfSave(save);
  const touched = (entry: Entry): number | undefined => (isChanging(entry) ? clock.now : entry.position.modified);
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
