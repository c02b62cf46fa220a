import { TRASH_FOLDER } from '../layout/names';
import type { FrameworkRegistry } from '../layout/registry';
import type { Artifact } from '../model/artifact';
import type { Fix, FolderReport } from '../model/report';
import { isRecent, type Clock } from './entries';
import { listItems } from './items';
import { findUnsettled, judge, timesOf, type Judgement } from './judge';
import { planFixes } from './plan';
import type { PlannedFix } from './plan/planner';
import { summariseRun, type RunFolder } from './verdict';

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

/** From what was found in one folder to what is said and done about it. A folder outside PATH gets no fixes. */
export function triageFolder(
  folder: RunFolder,
  artifacts: Artifact[],
  clock: Clock,
  frameworks: FrameworkRegistry,
  mayChange: boolean,
): Triage {
  const { path } = folder;
  if (artifacts.length === 0)
    return {
      judgement: (nothing ??= judge([], clock, frameworks)),
      report: { path, items: [], fixes: [] },
      plan: [],
      expires: undefined,
    };
  const judgement = judge(artifacts, clock, frameworks);
  const plan = mayChange && !artifacts.some(isUnread) ? planFixes(path, judgement) : [];
  const run = summariseRun(folder, judgement);
  if (run && (folder.hasTrash || plan.length > 0) && artifacts.some(uploadsRun)) run.trashWarning = TRASH_IS_UPLOADED;
  const report = {
    path,
    run,
    items: listItems(path, judgement),
    fixes: plan.map(toFix),
  };
  return { judgement, report, plan, expires: findExpiry(judgement) };
}

function findExpiry(judgement: Judgement): number | undefined {
  const { clock } = judgement;
  const recent = timesOf(judgement).filter((time) => isRecent(time, clock));
  return recent.length > 0 ? recent.reduce((a, b) => Math.min(a, b)) + clock.quietMs : undefined;
}

/** Whether the saves that have not been read yet can no longer change the run's verdict. */
export function isSettled(judgement: Judgement): boolean {
  const { latest } = judgement;
  return (
    !!latest && !latest.weightsOnly && findUnsettled(judgement, latest).every(({ status }) => status === 'writing')
  );
}

/** While a folder is being checked. Only `healthy` is certain, until the newest saves settle the verdict. */
export function triageSoFar(
  folder: RunFolder,
  artifacts: Artifact[],
  clock: Clock,
  frameworks: FrameworkRegistry,
  hasNewest: boolean,
): FolderReport {
  const judgement = judge(artifacts, clock, frameworks);
  const run = hasNewest && isSettled(judgement) ? summariseRun(folder, judgement) : undefined;
  const isCertain = run !== undefined && run.restart.outcome !== 'unknown';
  const items = listItems(folder.path, judgement).filter(
    ({ status, kind }) => status === 'healthy' && kind !== 'pointer',
  );
  return { path: folder.path, pending: true, run: isCertain ? run : undefined, items, fixes: [] };
}

export function toFix({ steps: _steps, reliesOn: _reliesOn, ...fix }: PlannedFix): Fix {
  return fix;
}
