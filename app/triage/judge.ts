import { hasCheckpointStem } from '../formats/name-words';
import type { FrameworkRegistry } from '../layout/registry';
import { progressInName } from '../layout/steps';
import { modifiedOf, type Artifact, type ClosedFolder } from '../model/artifact';
import { isDefined } from '../model/collections';
import { compareNames } from '../model/paths';
import { judgeAuxiliary, type JudgedAuxiliary } from './auxiliary';
import { entriesOfSave, isUnknown, type Clock, type Entry, type Save } from './entries';
import { judgePointer, type JudgedPointer } from './pointers';
import { findResumePoints, mayBeNewer, type ResumePoints, type Version } from './resume';
import { collectSaves } from './saves';

/** A folder's artifacts, each held against its neighbours. */
export interface Judgement extends ResumePoints {
  artifacts: Artifact[];
  clock: Clock;
  frameworks: FrameworkRegistry;
  saves: Save[];
  entries: Map<string, Entry>;
  pointers: JudgedPointer[];
  closed: ClosedFolder[];
  auxiliary: JudgedAuxiliary[];
}

export function judge(found: Artifact[], clock: Clock, frameworks: FrameworkRegistry): Judgement {
  const artifacts = found.toSorted((a, b) => compareNames(a.name, b.name));
  const saves = collectSaves(artifacts, clock, frameworks);
  const entries = new Map<string, Entry>();
  for (const save of saves) for (const entry of entriesOfSave(save)) entries.set(entry.name, entry);
  const { resume, latest, hasFullState } = findResumePoints(saves);
  const pointers = artifacts
    .filter((artifact) => artifact.kind === 'pointer')
    .map((pointer) => judgePointer(pointer, entries, resume, clock, frameworks.formats));
  const closed = artifacts.filter((artifact) => artifact.kind === 'closed-folder');
  const auxiliary = judgeAuxiliary(artifacts, entries, clock);
  return { artifacts, clock, frameworks, saves, entries, pointers, closed, auxiliary, resume, latest, hasFullState };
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
