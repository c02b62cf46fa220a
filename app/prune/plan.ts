import { createHash } from 'node:crypto';
import { allOf, sumOf } from '../model/collections';
import { known } from '../model/evidence';
import { childPath } from '../model/paths';
import type { PruneRules, RunPruning, SaveFate } from '../model/prune';
import { diskBytesOf, freedBy, withoutSpace } from '../model/stamp';
import type { Folder } from '../scan/scanner';
import { listOf } from '../text/wording';
import { entriesOfSave, type Entry, type Save } from '../triage/entries';
import { judge, type Judgement } from '../triage/judge';
import { countsOf } from '../triage/order';
import { Planner, trashSteps, type PlannedFix } from '../triage/plan/planner';
import type { Version } from '../triage/resume';
import { explainUncounted, findMaybeFinite, keepAlways } from './always-kept';
import { indexPartners, partnersOf, type Partner } from './partners';
import { referrerOf, type References } from './references';
import { applyRules } from './rules';
import { divideIntoSeries } from './series';

/** Saves are spared one at a time until the verdict stands. Past this many, all are. */
const MOST_SPARED = 4;
const UNWANTED = known('No rule keeps it.');

export interface PruneInput {
  rules: PruneRules;
  references: References;
  /** The framework's own lists of its best saves. */
  records: string[][];
  /** The names of the folder saves that have lost a sealed file. */
  incomplete: ReadonlySet<string>;
  /** What neighbouring folders hold of this run's saves. */
  partners: Partner[];
  /** The saves that the user was shown as going. No other may go. */
  shown?: ReadonlySet<string>;
}

export interface PrunePlan extends RunPruning {
  fixes: PlannedFix[];
  /** The saves that stay and would load, which must first pass the deep check. */
  survivors: Version[];
  /** Those among them that must be searched for NaN too. */
  toSearch: Version[];
}

/** What a save lacks, and which framework wrote it, are partly learned from its neighbours, and must stay known. */
function keepsVerdict(before: Judgement, going: Version[]): boolean {
  const steps = trashSteps(allOf(going, ({ save }) => entriesOfSave(save)).map(({ checkpoint }) => checkpoint));
  const gone = new Set(steps.map((step) => ('name' in step ? step.name : '')));
  const after = judge(
    before.artifacts.filter(({ name }) => !gone.has(name)),
    before,
  );
  const outline = ({ entries, pointers, resume, latest, restartRule }: Judgement): string =>
    JSON.stringify([
      [resume?.lead.name, latest?.lead.name, resume?.save.doubt?.basis, restartRule?.name],
      [...entries.values()].flatMap(({ name, status }) => (gone.has(name) ? [] : `${name} ${status}`)).sort(),
      pointers.map(({ status }) => status),
    ]);
  return outline(before) === outline(after);
}

function whyReferredTo(
  { path, triage }: Folder,
  { references, records }: PruneInput,
  entry: Entry,
): string | undefined {
  const pointer = triage.judgement.pointers.find(({ target }) => target === entry)?.pointer.name;
  const referrer = pointer ?? referrerOf(references, childPath(path, entry.name), countsOf(entry.position).step);
  if (referrer !== undefined) return `${referrer} points to it.`;
  // The Trainer loads its best save at the end of the training.
  return records.some(([best]) => best === entry.name) ? 'Its framework records it as the best.' : undefined;
}

/** Decides the fate of each of a run's saves. */
export function planPruning(folder: Folder, input: PruneInput): PrunePlan {
  const { judgement } = folder.triage;
  const all = divideIntoSeries(judgement, input.incomplete);
  const reasons = new Map<Save, Set<string>>();
  const keep = ({ save }: { save: Save }, reason: string): void =>
    void reasons.set(save, (reasons.get(save) ?? new Set<string>()).add(reason));
  const removalId = ({ save }: Version): string => identify(folder.path, entriesOfSave(save));
  const [planner, fixes] = [new Planner(folder.path, judgement), new Map<Save, PlannedFix>()];
  for (const series of all) {
    const { versions, others } = series;
    for (const save of others) keep({ save }, explainUncounted(save, input.incomplete));
    keepAlways(judgement, series, (entry) => whyReferredTo(folder, input, entry), keep);
    applyRules(versions, input.rules, input.records, keep);
    for (const version of versions.filter(({ save }) => !reasons.has(save))) {
      fixes.set(version.save, proposeRemoval(planner, version, versions.at(-1) as Version));
      if (input.shown?.has(removalId(version)) === false) keep(version, 'It was not shown as going.');
    }
  }

  const versions = allOf(all, (series) => series.versions);
  const partnerOf = indexPartners([
    ...input.partners,
    ...allOf(reasons.keys(), (save) => partnersOf(folder.path, save)),
  ]);
  for (const version of versions.filter(({ save }) => !reasons.has(save))) {
    const partner = partnerOf(version);
    if (partner) keep(version, `${partner.path} is of the same step, so they may be needed together.`);
  }
  const going = versions.filter(({ save }) => !reasons.has(save));
  for (let spared = 0; going.length > 0 && !keepsVerdict(judgement, going); spared++) {
    for (const version of going.splice(spared < MOST_SPARED ? -1 : 0))
      keep(version, "Without it, the run's other files could no longer be judged rightly.");
  }

  const fateOf = (save: Save, version?: Version): SaveFate => {
    const entries = entriesOfSave(save);
    const [lead] = [version?.lead ?? [], entries].flat() as [Entry];
    const stamps = entries.flatMap(({ checkpoint }) => checkpoint?.stamp ?? []);
    const goes = !reasons.has(save);
    return {
      id: goes && version ? removalId(version) : undefined,
      path: childPath(folder.path, lead.name),
      paths: entries.map(({ name }) => childPath(folder.path, name)),
      goes,
      reasons: [...(reasons.get(save) ?? [UNWANTED.why])],
      step: countsOf((version ?? lead).position).step,
      diskBytes: sumOf(stamps, diskBytesOf),
      freedBytes: sumOf(stamps, freedBy),
    };
  };
  const isThinned = going.length > 0;
  return {
    path: folder.path,
    saves: allOf(all, (series) => [
      ...series.versions.map((version) => fateOf(version.save, version)),
      ...series.others.map((save) => fateOf(save)),
    ]),
    fixes: going.flatMap(({ save }) => fixes.get(save) ?? []),
    survivors: isThinned ? versions.filter(({ save }) => reasons.has(save)) : [],
    toSearch: isThinned ? all.flatMap((series) => findMaybeFinite(series.versions) ?? []) : [],
  };
}

/** A backup goes with its save, or it would be taken for that of a lost file, and restored. */
function proposeRemoval(planner: Planner, { save }: Version, newest: Version): PlannedFix {
  const entries = entriesOfSave(save);
  const names = entries.map(({ name }) => name);
  const fix = planner.add({
    kind: 'delete',
    summary: (remove) => `prune: ${remove(listOf(names))}.`,
    evidence: UNWANTED,
    names,
    steps: trashSteps(entries.map(({ checkpoint }) => checkpoint)),
    reliesOn: newest.entries,
  });
  return { ...fix, dropsSums: true };
}

/** A key for some entries that changes when one of them does. */
export function identify(folder: string, entries: readonly Entry[]): string {
  const stamps = entries.map(({ name, checkpoint }) => [name, checkpoint?.stamp, checkpoint?.content]);
  return createHash('sha256')
    .update(JSON.stringify([folder, stamps], withoutSpace))
    .digest('hex')
    .slice(0, 16);
}

export const toPruning = ({ path, saves }: PrunePlan): RunPruning => ({ path, saves });
