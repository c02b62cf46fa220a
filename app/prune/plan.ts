import { createHash } from 'node:crypto';
import { allOf, sumOf } from '../model/collections';
import { known } from '../model/evidence';
import { childPath } from '../model/files/paths';
import { diskBytesOf, freedBy, withoutSpace } from '../model/files/stamp';
import type { PruneRules, RunPruning, SaveFate } from '../model/results/prune';
import type { References } from '../scan/references/references';
import { entriesOfSave, type Entry, type Save } from '../series/entries';
import type { Version } from '../series/resume';
import { RECORDED_AS_BEST } from '../text/space';
import { listOf } from '../text/wording';
import { judge, type Judgement } from '../triage/judge';
import { Planner, trashSteps, type PlannedFix } from '../triage/plan/planner';
import { explainUncounted, findMaybeFinite, keepAlways } from './always-kept';
import { soundAmong } from './best-save';
import { findChains } from './chains';
import { indexPartners, type Partner } from './partners';
import { applyRules } from './rules';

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
  survivors: Survivor[];
  /** Those among them that must be searched for NaN too. */
  toSearch: Survivor[];
}

export interface Survivor {
  paths: string[];
  /** Changes when one of its files does. */
  key: string;
}

/** What a save lacks, and which framework wrote it, are partly learned from its neighbours, and must stay known. */
function keepsVerdict(before: Judgement, going: Version[]): boolean {
  const steps = trashSteps(allOf(going, ({ save }) => entriesOfSave(save)).map(({ checkpoint }) => checkpoint));
  const gone = new Set(steps.map((step) => ('name' in step ? step.name : '')));
  const after = judge(
    before.artifacts.filter(({ name }) => !gone.has(name)),
    before,
  );
  const outline = ({ entries, pointers, resume, latest, restartRule, present }: Judgement): string =>
    JSON.stringify([
      [resume?.lead.name, latest?.lead.name, resume?.save.doubt?.basis, restartRule?.name],
      present.own.doubt?.basis,
      [...entries.values()].flatMap(({ name, status }) => (gone.has(name) ? [] : `${name} ${status}`)).sort(),
      pointers.map(({ status }) => status),
    ]);
  return outline(before) === outline(after) && (before.present.rivals.length > 0 || after.present.rivals.length === 0);
}

function whyReferredTo(
  path: string,
  { pointers }: Judgement,
  { references, records }: PruneInput,
  entry: Entry,
): string | undefined {
  const pointer = pointers.find(({ target }) => target === entry)?.pointer.name;
  const referrer = pointer ?? references.get(childPath(path, entry.name));
  if (referrer !== undefined) return `${referrer} points to it.`;
  // The Trainer loads its best save at the end of the training.
  return records.some(([best]) => best === entry.name) ? RECORDED_AS_BEST : undefined;
}

/** Decides the fate of each of a run's saves. */
export function planPruning(path: string, judgement: Judgement, input: PruneInput): PrunePlan {
  const chains = allOf(judgement.series, (series) => findChains(series, input.incomplete));
  const versions = new Map(chains.flat().map((version) => [version.save, version]));
  const reasons = new Map<Save, Set<string>>();
  const keep = ({ save }: { save: Save }, reason: string): void =>
    void reasons.set(save, (reasons.get(save) ?? new Set<string>()).add(reason));
  const isGoing = ({ save }: Version): boolean => !reasons.has(save);
  const removalId = ({ save }: Version): string => identify(path, entriesOfSave(save));
  const [planner, fixes] = [new Planner(path, judgement), new Map<Save, PlannedFix>()];
  for (const save of judgement.saves) if (!versions.has(save)) keep({ save }, explainUncounted(save, input.incomplete));
  for (const chain of chains) {
    keepAlways(judgement, chain, (entry) => whyReferredTo(path, judgement, input, entry), keep);
    // Saves that have diverged must not use up the rules, so the sound ones are also counted by themselves.
    const sound = soundAmong(chain, judgement);
    if (sound.length < chain.length) applyRules(chain, { ...input.rules, keepBest: undefined }, [], keep);
    if (chain.length > 1)
      applyRules(sound, input.rules, input.records, (version, reason) => {
        if (sound.length === chain.length) keep(version, reason);
        else if (isGoing(version)) keep(version, reason.replace(/^It is /, 'Of the sound saves, it is '));
      });
    for (const version of chain.filter(isGoing)) {
      fixes.set(version.save, proposeRemoval(planner, version, (sound.at(-1) ?? chain.at(-1)) as Version));
      if (input.shown?.has(removalId(version)) === false)
        keep(version, 'The list that you confirmed did not have it going.');
    }
  }

  const staying = [...reasons.keys()].map((save) => ({ path: childPath(path, save.lead.name), save }));
  const partnerOf = indexPartners([...input.partners, ...staying]);
  for (const version of [...versions.values()].filter(isGoing)) {
    const partner = partnerOf(version.save);
    if (partner) keep(version, `${partner.path} was written with it, so they may be needed together.`);
  }
  const going = [...versions.values()].filter(isGoing);
  for (let spared = 0; going.length > 0 && !keepsVerdict(judgement, going); spared++) {
    for (const version of going.splice(spared < MOST_SPARED ? -1 : 0))
      keep(version, "It is needed to tell whether the run's other saves are complete and in order.");
  }

  const pathsOf = (entries: readonly Entry[]): string[] => entries.map(({ name }) => childPath(path, name));
  const fateOf = (save: Save): SaveFate => {
    const [entries, version] = [entriesOfSave(save), versions.get(save)];
    const stamps = entries.flatMap(({ checkpoint }) => checkpoint?.stamp ?? []);
    const goes = !reasons.has(save);
    return {
      id: goes && version ? removalId(version) : undefined,
      path: childPath(path, save.lead.name),
      paths: pathsOf(entries),
      goes,
      reasons: [...(reasons.get(save) ?? [UNWANTED.why])],
      step: (version?.counter ?? save.lead).step,
      diskBytes: sumOf(stamps, diskBytesOf),
      freedBytes: sumOf(stamps, freedBy),
    };
  };
  // Until the search has found where the NaN began, nothing can go.
  const isUnplaced = judgement.course.some((event) => event.kind === 'diverged' && !event.lastSound);
  const toRead = (some: Version[]): Survivor[] =>
    going.length > 0 || isUnplaced
      ? some.map(({ entries }) => ({ paths: pathsOf(entries), key: identify(path, entries) }))
      : [];
  return {
    path,
    saves: allOf(judgement.series, ({ saves }) => saves.map(fateOf)),
    fixes: going.flatMap(({ save }) => fixes.get(save) ?? []),
    survivors: toRead([...versions.values()].filter((version) => !isGoing(version))),
    toSearch: toRead(chains.flatMap((chain) => findMaybeFinite(soundAmong(chain, judgement)) ?? [])),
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
function identify(folder: string, entries: readonly Entry[]): string {
  const stamps = entries.map(({ name, checkpoint }) => [name, checkpoint?.stamp, checkpoint?.content]);
  return createHash('sha256')
    .update(JSON.stringify([folder, stamps], withoutSpace))
    .digest('hex')
    .slice(0, 16);
}

export const toPruning = ({ path, saves }: PrunePlan): RunPruning => ({ path, saves });
