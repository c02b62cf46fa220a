import { hasCheckpointStem } from '../formats/name-words';

import { progressInName } from '../layout/steps';
import { modifiedOf, type Artifact, type ClosedFolder, type Pointer, type RestartRule } from '../model/artifact';
import { isDefined } from '../model/collections';
import { compareNames } from '../model/paths';
import { HIGHEST, type RunConfig } from '../model/run-config';
import { judgeAuxiliary, type JudgedAuxiliary } from './auxiliary';
import type { JudgeContext } from './context';
import { dropExports, setDataApart } from './data-files';
import { entriesOfSave, isUnknown, type Entry, type Save } from './entries';
import { holdAgainstEarlier } from './folder-habits';
import { judgePointer, type JudgedPointer } from './pointers';
import { findResumePoints, mayBeNewer, type ResumePoints, type Version } from './resume';
import { findFinishingMark, inOwnDialect, restartRuleOf, runFilesOf } from './run-framework';
import { collectSaves } from './saves';
import { findPresent, type Present } from './series';

/** A folder's artifacts, each held against its neighbours. */
export interface Judgement extends ResumePoints, JudgeContext {
  artifacts: Artifact[];
  saves: Save[];
  present: Present;
  entries: Map<string, Entry>;
  restartRule: RestartRule | undefined;
  /** The file that marks the training as over. Such a run has no resume point. */
  finishedBy: Entry | undefined;
  pointers: JudgedPointer[];
  closed: ClosedFolder[];
  auxiliary: JudgedAuxiliary[];
}

export function judge(found: Artifact[], context: JudgeContext): Judgement {
  const { location, isOnNetwork, clock, frameworks, config } = context;
  const sorted = found.toSorted((a, b) => compareNames(a.name, b.name));
  const artifacts = holdAgainstEarlier(setDataApart(dropExports(sorted), context), frameworks, config);
  const files = runFilesOf(artifacts, location);
  const saves = collectSaves(artifacts, files, context);
  const entries = new Map<string, Entry>();
  for (const save of saves) for (const entry of entriesOfSave(save)) entries.set(entry.name, entry);
  const restartRule = restartRuleOf(entries, files, frameworks);
  const unjudged = artifacts
    .filter((artifact) => artifact.kind === 'pointer')
    .map((pointer) => inOwnDialect(pointer, restartRule));
  const present = findPresent(
    saves,
    pointedName(unjudged, config),
    restartRule !== undefined && (restartRule.tiesSeries ?? !restartRule.guess),
    config,
  );
  const finishedBy = findFinishingMark(entries, restartRule);
  const { resume, latest, hasFullState } = findResumePoints(finishedBy ? [] : present.saves);
  const pointers = unjudged.map((pointer) => judgePointer(pointer, entries, saves, resume, clock, frameworks.formats));
  const closed = artifacts.filter((artifact) => artifact.kind === 'closed-folder');
  const auxiliary = judgeAuxiliary(artifacts, entries, clock);
  return {
    location,
    isOnNetwork,
    finishedBy,
    clock,
    frameworks,
    config,
    artifacts,
    saves,
    present,
    entries,
    restartRule,
    pointers,
    closed,
    auxiliary,
    resume,
    latest,
    hasFullState,
  };
}

/** The checkpoint that the run's pointer names, or that the user says a restart loads. */
function pointedName(pointers: Pointer[], { loads }: RunConfig): string | undefined {
  const own = pointers.filter(({ leftover, followsNewest }) => !leftover && followsNewest);
  const pointer = loads === undefined ? own[0] : pointers.find(({ name }) => name === loads);
  if (pointer) return pointer.reading.says === 'sibling' ? pointer.reading.target : undefined;
  return loads === HIGHEST ? undefined : loads;
}

/** When each of its files was last written. */
export function timesOf({ artifacts, auxiliary }: Judgement): number[] {
  return artifacts
    .concat(auxiliary.map((one) => one.auxiliary))
    .map(modifiedOf)
    .filter(isDefined);
}

export interface Unsettled {
  name: string;
  status: 'writing' | 'unreadable' | 'unread';
}

/** What is being written or cannot be read, and may be newer than `version`. */
export function findUnsettled({ entries, pointers, closed }: Judgement, version: Version | undefined): Unsettled[] {
  const closedEntries = closed.flatMap(({ name }): Entry[] => {
    const named = progressInName(name);
    const position = { named, contents: {}, modified: undefined };
    return named.counters.length > 0 || hasCheckpointStem(name) ? [{ name, status: 'unreadable', position }] : [];
  });
  const checkpoints = [...entries.values(), ...closedEntries].filter(
    (entry) => (entry.status === 'writing' || isUnknown(entry.status)) && mayBeNewer(entry, version),
  );
  return [...checkpoints, ...pointers.map(({ pointer, status }) => ({ name: pointer.name, status }))].flatMap(
    ({ name, status }) => (status === 'writing' || isUnknown(status) ? [{ name, status }] : []),
  );
}
