import { STEP_FOLDER_RULE } from '../layout/step-folder';
import type { Artifact, Checkpoint, ClosedFolder, Pointer, RestartRule } from '../model/artifact';
import type { Sample } from '../model/facts';
import { compareNames } from '../model/files/paths';
import { meantUpTo } from '../model/notes';
import { GOING_BACK } from '../model/report';
import { CONFIG_FILE, HIGHEST, type RunConfig } from '../model/run-config';
import { compareNumbers, isNumbered, parseName } from '../names/name';
import type { JudgeContext } from '../series/context';
import { findCourse, type CourseEvent } from '../series/course/course';
import { dropExports, setDataApart } from '../series/data-files';
import { entriesOfSave, isUnknown, mainsOf, type Entry, type Save } from '../series/entries';
import { holdAgainstEarlier } from '../series/damage/folder-habits';
import { reconsiderPresumed } from '../series/damage/presumed';
import { Sampler } from '../series/networks';
import { findPresent, isPast, type Present } from '../series/present';
import { areWeightsOnly, mayBeNewer, type ResumePoints, type Version } from '../series/resume';
import { collectSaves } from '../series/saves';
import { findSeries, type Series } from '../series/series';
import { judgeAuxiliary, type JudgedAuxiliary } from './auxiliary';
import { judgePointer, type JudgedPointer } from './pointers';
import { findFinishingMark, inOwnDialect, restartRuleOf, runFilesOf } from './run-framework';

/** A folder's artifacts, each held against its neighbours. */
export interface Judgement extends ResumePoints, JudgeContext {
  artifacts: Artifact[];
  saves: Save[];
  series: Series[];
  present: Present;
  course: CourseEvent[];
  /** The checkpoints whose samples could change it. */
  wanted: Checkpoint[];
  /** Whether they could change more than its course. */
  mayRegroup: boolean;
  entries: Map<string, Entry>;
  restartRule: RestartRule | undefined;
  /** The file that marks the training as over. Such a run has no resume point. */
  finishedBy: Entry | undefined;
  pointers: JudgedPointer[];
  closed: ClosedFolder[];
  auxiliary: JudgedAuxiliary[];
}

/** The judgement of a folder with no checkpoint. Most folders are such, so they share one. */
let nothing: Judgement | undefined;

export const judge = (found: Artifact[], context: JudgeContext): Judgement =>
  found.length > 0 ? judgeArtifacts(found, context) : (nothing ??= judgeArtifacts(found, context));

function judgeArtifacts(found: Artifact[], context: JudgeContext): Judgement {
  const { location, isOnNetwork, clock, frameworks, config, notes } = context;
  const sorted = found.toSorted((a, b) => compareNames(a.name, b.name));
  const artifacts = holdAgainstEarlier(
    reconsiderPresumed(setDataApart(dropExports(sorted), context), frameworks.formats),
    context,
  );
  const files = runFilesOf(artifacts, location);
  const saves = collectSaves(artifacts, files, context);
  const entries = new Map<string, Entry>();
  for (const save of saves) for (const entry of entriesOfSave(save)) entries.set(entry.name, entry);
  const restartRule = restartRuleOf(entries, files, frameworks);
  const unjudged = artifacts
    .filter((artifact) => artifact.kind === 'pointer')
    .map((pointer) => inOwnDialect(pointer, restartRule));
  const [pointed, sampler] = [pointedName(unjudged, config), new Sampler()];
  const series = findSeries(saves, {
    pointed,
    sampler,
    meantUpTo: meantUpTo(notes, ...GOING_BACK),
    comparesAll: context.comparesAll === true,
    isTied: restartRule !== undefined && (restartRule.tiesSeries === true || !restartRule.guess),
    tiesNames: restartRule !== undefined && (restartRule.tiesSeries ?? !restartRule.guess),
    hasFramework: restartRule !== undefined && restartRule !== STEP_FOLDER_RULE,
  });
  const present = findPresent(series, pointed, config);
  const mayRegroup = sampler.wanted.size > 0;
  const course = mayRegroup
    ? []
    : findCourse(series, present, { sampler, notes, followsAll: context.followsAll === true });
  const finishedBy = findFinishingMark(entries, restartRule);
  const { resume, latest } = finishedBy ? { resume: undefined, latest: undefined } : present.own;
  const pointers = unjudged.map((pointer) => {
    const own = namesExport(pointer, saves, restartRule) ? { ...pointer, followsNewest: false } : pointer;
    return judgePointer(own, entries, resume, context);
  });
  return {
    ...{ location, isOnNetwork, clock, frameworks, config, notes, referrerOf: context.referrerOf },
    ...{ artifacts, saves, series, present, course, entries, restartRule, finishedBy, pointers, resume, latest },
    hasFullState: present.own.hasFullState,
    wanted: wantedBy(sampler),
    mayRegroup,
    closed: artifacts.filter((artifact) => artifact.kind === 'closed-folder'),
    auxiliary: judgeAuxiliary(artifacts, entries, clock),
  };
}

const wantedBy = ({ wanted }: Sampler): Checkpoint[] => [...wanted].flatMap(({ checkpoint }) => checkpoint ?? []);

/** Gives a judgement the samples that its course wanted, by name, and follows the course again. */
export function judgeWithSamples(
  judgement: Judgement,
  samples: Map<string, Sample | null>,
  context: JudgeContext,
): Judgement {
  const withSample = <T extends Artifact>(one: T): T =>
    samples.has(one.name) ? { ...one, sample: samples.get(one.name) } : one;
  const { series, present, entries, notes } = judgement;
  for (const entry of [...samples.keys()].map((name) => entries.get(name)))
    if (entry?.checkpoint) entry.checkpoint = withSample(entry.checkpoint);
  const sampler = new Sampler();
  const course = findCourse(series, present, { sampler, notes, followsAll: context.followsAll === true });
  return Object.assign(judgement, {
    artifacts: judgement.artifacts.map(withSample),
    course,
    wanted: wantedBy(sampler),
  });
}

/** A pointer into a line of bare weights, beside a full state, is for whoever evaluates the model and not for a restart. */
function namesExport({ name, reading }: Pointer, saves: Save[], rule: RestartRule | undefined): boolean {
  if (reading.says !== 'sibling' || name === rule?.pointerName) return false;
  const line = saves.find(({ slots }) => slots.some((slot) => slot.name === reading.target))?.line;
  const isFull = (save: Save): boolean => mainsOf(save).some(({ holding }) => holding === 'full');
  const own = saves.filter((save) => save.line === line);
  return own.length > 0 && own.every((save) => areWeightsOnly(mainsOf(save))) && saves.some(isFull);
}

/** The checkpoint that the run's pointer names, or that the user says a restart loads. */
function pointedName(pointers: Pointer[], { loads }: RunConfig): string | undefined {
  const own = pointers.filter(({ leftover, followsNewest }) => !leftover && followsNewest);
  const pointer = loads === undefined ? own[0] : pointers.find(({ name }) => name === loads);
  if (pointer) return pointer.reading.says === 'sibling' ? pointer.reading.target : undefined;
  return loads === HIGHEST ? undefined : loads;
}

export interface Unsettled {
  name: string;
  status: 'writing' | 'unreadable' | 'unread';
}

/** What is being written or cannot be read, and may be newer than `version`. */
export function findUnsettled(
  { entries, pointers, closed, present, config }: Judgement,
  version: Version | undefined,
): Unsettled[] {
  const folders = closed.filter(({ name }) => {
    const parsed = parseName(name);
    const gap = version && compareNumbers(parsed, version.lead.parsed);
    return (isNumbered(parsed) || parsed.hasCheckpointStem) && (gap ?? 1) > 0;
  });
  const checkpoints = [...entries.values()].filter(
    (entry) =>
      (entry.status === 'writing' || isUnknown(entry.status)) && !isPast(present, entry) && mayBeNewer(entry, version),
  );
  return [
    ...(config.fault === undefined ? [] : [{ name: CONFIG_FILE, status: 'unreadable' as const }]),
    ...checkpoints,
    ...folders.map(({ name }) => ({ name, status: 'unreadable' as const })),
    ...pointers.map(({ pointer, status }) => ({ name: pointer.name, status })),
  ].flatMap(({ name, status }) => (status === 'writing' || isUnknown(status) ? [{ name, status }] : []));
}
