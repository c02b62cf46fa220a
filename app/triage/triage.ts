import { TRASH_FOLDER } from '../layout/names';
import { hasCounter } from '../layout/steps';
import type { Artifact } from '../model/artifact';
import { isBad, type Fix, type FolderReport } from '../model/report';
import type { JudgeContext } from './context';
import { isRecent, isWhole, type Entry } from './entries';
import { listItems } from './items';
import { findUnsettled, judge, timesOf, type Judgement } from './judge';
import { mayBeSlotNumber } from './order';
import { planFixes } from './plan';
import type { PlannedFix } from './plan/planner';
import { summariseRun } from './verdict';

export interface Triage {
  judgement: Judgement;
  report: FolderReport;
  plan: PlannedFix[];
  /** When a quiet period ends, so that the verdict may change although no file has. */
  expires: number | undefined;
}

const TRASH_IS_UPLOADED = `This run has push_to_hub set, so the Trainer would upload the trash (${TRASH_FOLDER}) with the model. Empty the trash before the job restarts.`;

export const isUnread = (artifact: Artifact): boolean =>
  artifact.kind === 'checkpoint' && artifact.finding.verdict === 'unread';

const uploadsRun = (artifact: Artifact): boolean => artifact.kind === 'checkpoint' && !!artifact.folder?.uploadsRun;

/** The judgement of a folder with no checkpoint. Most folders are such, so they share one. */
let nothing: Judgement | undefined;

export interface TriagedFolder {
  path: string;
  /** A folder outside the opened one gets no fixes. */
  mayChange: boolean;
  hasTrash: boolean;
}

/** From what was found in one folder to what is said and done about it. */
export function triageFolder(
  { path, mayChange, hasTrash }: TriagedFolder,
  artifacts: Artifact[],
  context: JudgeContext,
): Triage {
  if (artifacts.length === 0) {
    const report = { path, items: [], fixes: [] };
    return { judgement: (nothing ??= judge([], context)), report, plan: [], expires: undefined };
  }
  const judgement = judge(artifacts, context);
  const plan = mayChange && !artifacts.some(isUnread) ? planFixes(path, judgement) : [];
  const run = summariseRun(path, judgement);
  if (run && (hasTrash || plan.length > 0) && artifacts.some(uploadsRun)) run.trashWarning = TRASH_IS_UPLOADED;
  const report = { path, run, items: listItems(path, judgement), fixes: plan.map(toFix) };
  return { judgement, report, plan, expires: findExpiry(judgement) };
}

function findExpiry(judgement: Judgement): number | undefined {
  const { clock } = judgement;
  const recent = timesOf(judgement).filter((time) => isRecent(time, clock));
  return recent.length > 0 ? recent.reduce((a, b) => Math.min(a, b)) + clock.quietMs : undefined;
}

/** Whether the saves that have not been read yet can no longer change the run's verdict. */
export function isSettled(judgement: Judgement): boolean {
  const { latest, entries, saves } = judgement;
  if (!latest || latest.weightsOnly || findUnsettled(judgement, latest).some(({ status }) => status !== 'writing'))
    return false;
  const all = [...entries.values()];
  if (all.every(({ status }) => status !== 'unread')) return true;
  if (all.some(({ position }) => mayBeSlotNumber(position))) return false;
  // What a save lacks, which series is the present and whether the folder was reused are all learned from older saves.
  const isDoubtful = ({ name, status, checkpoint }: Entry): boolean =>
    status === 'missing' || checkpoint?.folder?.evidence !== undefined || (isBad(status) && !hasCounter(name));
  if (
    all.some(isDoubtful) ||
    new Set(saves.map(({ line }) => line)).size > 1 ||
    latest.save.doubt ||
    judgement.present.evidence
  )
    return false;
  const isTaught = (entry: Entry): boolean =>
    entry !== latest.lead && isWhole(entry) && entry.position.named.series === latest.position.named.series;
  const { isLearned, restartRule } = latest.lead.checkpoint?.folder ?? {};
  return !(isLearned ?? restartRule?.guess) || all.some(isTaught);
}

/** While a folder is being checked. Only `healthy` is certain, until the newest saves settle the verdict. */
export function triageSoFar(
  path: string,
  artifacts: Artifact[],
  context: JudgeContext,
  hasNewest: boolean,
): FolderReport {
  const judgement = judge(artifacts, context);
  const run = hasNewest && isSettled(judgement) ? summariseRun(path, judgement) : undefined;
  const isCertain = run !== undefined && run.restart.outcome !== 'unknown';
  // A step's folder may yet turn out to lack a part.
  const items = listItems(path, judgement).filter(
    ({ status, kind, format }) =>
      status === 'healthy' && kind !== 'pointer' && (run !== undefined || format !== 'folder'),
  );
  return { path, pending: true, run: isCertain ? run : undefined, items, fixes: [] };
}

export function toFix({ steps: _steps, reliesOn: _reliesOn, dropsSums: _dropsSums, ...fix }: PlannedFix): Fix {
  return fix;
}
