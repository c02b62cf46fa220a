import { isDefined } from '../collections';
import { modifiedOf, type Artifact, type ClosedFolder } from '../layouts/artifact';
import { hasCheckpointStem } from '../layouts/names';
import { progressInName } from '../layouts/steps';
import { compareNames } from '../text/paths';
import { collectSaves, entriesOfSave, type Clock, type Entry, type Save } from './entries';
import { judgeLoose, type JudgedLoose } from './loose';
import { judgePointer, type JudgedPointer } from './pointers';
import { findResumePoints, mayBeNewer, type ResumePoints, type Version } from './resume';

/** A folder's artifacts, each held against its neighbours. */
export interface Judgement extends ResumePoints {
  artifacts: Artifact[];
  clock: Clock;
  saves: Save[];
  entries: Map<string, Entry>;
  pointers: JudgedPointer[];
  closed: ClosedFolder[];
  loose: JudgedLoose[];
}

export function judge(found: Artifact[], clock: Clock): Judgement {
  const artifacts = found.toSorted((a, b) => compareNames(a.name, b.name));
  const saves = collectSaves(artifacts, clock);
  const entries = new Map<string, Entry>();
  for (const save of saves) for (const entry of entriesOfSave(save)) entries.set(entry.name, entry);
  const { resume, latest, hasFullState } = findResumePoints(saves);
  const pointers = artifacts
    .filter((artifact) => artifact.kind === 'pointer')
    .map((pointer) => judgePointer(pointer, entries, resume, clock));
  const closed = artifacts.filter((artifact) => artifact.kind === 'closed-folder');
  const loose = judgeLoose(artifacts, entries, clock);
  return { artifacts, clock, saves, entries, pointers, closed, loose, resume, latest, hasFullState };
}

/** When each of its files was last written. */
export function timesOf({ artifacts, loose }: Judgement): number[] {
  return artifacts
    .concat(loose.map((one) => one.loose))
    .map(modifiedOf)
    .filter(isDefined);
}

export interface Unsettled {
  name: string;
  status: 'writing' | 'unreadable';
}

/** What is being written or cannot be read, and may be newer than `version`. */
export function findUnsettled({ entries, pointers, closed }: Judgement, version: Version | undefined): Unsettled[] {
  const closedEntries = closed.flatMap(({ name }): Entry[] => {
    const named = progressInName(name);
    const position = { named, contents: {}, modified: undefined };
    return named.counters.length > 0 || hasCheckpointStem(name) ? [{ name, status: 'unreadable', position }] : [];
  });
  const checkpoints = [...entries.values(), ...closedEntries].filter(
    (entry) => (entry.status === 'writing' || entry.status === 'unreadable') && mayBeNewer(entry, version),
  );
  return [...checkpoints, ...pointers.map(({ pointer, status }) => ({ name: pointer.name, status }))].flatMap(
    ({ name, status }) => (status === 'writing' || status === 'unreadable' ? [{ name, status }] : []),
  );
}
