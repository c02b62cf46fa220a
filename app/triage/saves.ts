import { groupIntoSaves } from '../layout/paired-files';
import type { FrameworkRegistry } from '../layout/registry';
import { progressInName } from '../layout/steps';
import { modifiedOf, type Artifact, type Checkpoint } from '../model/artifact';
import { groupBy } from '../model/collections';
import type { Contents } from '../model/finding';
import { findAbsentPartners } from './absent-partners';
import { entriesOfSave, isRecent, isUnknown, isWhole, type Clock, type Entry, type Save, type Slot } from './entries';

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

function missingEntry(name: string): Entry {
  const position = { named: progressInName(name), contents: {}, modified: undefined };
  return { name, checkpoint: undefined, position, status: 'missing' };
}

/** Sorts a folder's checkpoints into saves, and gives each its status. */
export function collectSaves(artifacts: Artifact[], clock: Clock, frameworks: FrameworkRegistry): Save[] {
  const entries = artifacts.filter((artifact) => artifact.kind === 'checkpoint').map(toEntry);
  const bySlot = groupBy(entries, ({ name, checkpoint }) => checkpoint?.leftover?.of ?? name);
  const otherNames = new Set(artifacts.filter(({ kind }) => kind !== 'checkpoint').map(({ name }) => name));
  const [files, folders]: [string[], string[]] = [[], []];
  bySlot.forEach((members, name) =>
    (members.some(({ checkpoint }) => checkpoint?.folder) ? folders : files).push(name),
  );
  // A folder is a whole save, whatever else carries its step.
  const groups = groupIntoSaves(files).concat(folders.map((name) => [name]));

  const toSlot = (name: string, _: number, names: string[]): Slot => {
    const members = bySlot.get(name) ?? [];
    if (members.length === 1 && members[0]?.name === name) return { name, leftovers: NO_ENTRIES, main: members[0] };
    const leftovers = members.filter((entry) => entry.name !== name);
    // A lone temp file does not show that its name ever existed. A backup does, and a partner needs it.
    const expected = names.length > 1 || leftovers.some((entry) => entry.checkpoint?.leftover?.kind === 'backup');
    const main = members.find((entry) => entry.name === name);
    return { name, leftovers, main: main ?? (expected && !otherNames.has(name) ? missingEntry(name) : undefined) };
  };
  const saves = groups.map((names): Save => ({ slots: names.map(toSlot), activeAt: undefined }));
  const addMissing = (save: Save, name: string): void =>
    void save.slots.push({ name, leftovers: NO_ENTRIES, main: missingEntry(name) });
  groups.forEach((names, index) =>
    frameworks.absentFiles(names).forEach((name) => addMissing(saves[index] as Save, name)),
  );
  for (const [save, name] of findAbsentPartners(saves)) addMissing(save, name);
  if (entries.some((entry) => isTouched(entry, clock))) for (const save of saves) markWriting(save, clock);
  return saves;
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
