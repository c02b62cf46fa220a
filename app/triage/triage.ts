import type { Artifact } from '../layouts/artifact';
import { TRASH_FOLDER } from '../layouts/names';
import type { Fix, FolderReport } from '../report';
import { isRecent, type Clock } from './entries';
import { listItems } from './items';
import { findUnsettled, judge, timesOf, type Judgement } from './judge';
import { planFixes } from './plan';
import type { PlannedFix } from './plan/planner';
import { summariseRun, type Place } from './verdict';

export interface Triage {
  judgement: Judgement;
  report: FolderReport;
  plan: PlannedFix[];
  /** When a quiet period ends, so that the verdict may change although no file has. */
  expires: number | undefined;
}

const TRASH_IS_UPLOADED = `This run has push_to_hub set, so the Trainer would upload the trash (${TRASH_FOLDER}) with the model. Empty the trash before the job restarts.`;

const uploadsRun = (artifact: Artifact): boolean => artifact.kind === 'checkpoint' && !!artifact.folder?.uploadsRun;

/** Most folders hold no checkpoint. */
let nothing: Judgement | undefined;

/** From what was found in one folder to what is said and done about it. A folder outside PATH gets no fixes. */
export function triageFolder(place: Place, artifacts: Artifact[], clock: Clock, mayChange: boolean): Triage {
  const { path } = place;
  if (artifacts.length === 0)
    return {
      judgement: (nothing ??= judge([], clock)),
      report: { path, items: [], fixes: [] },
      plan: [],
      expires: undefined,
    };
  const judgement = judge(artifacts, clock);
  const plan = mayChange ? planFixes(path, judgement) : [];
  const run = summariseRun(place, judgement);
  if (run && (place.hasTrash || plan.length > 0) && artifacts.some(uploadsRun)) run.trashWarning = TRASH_IS_UPLOADED;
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

/** Whether the saves that have not been read yet, and stand as unreadable, can no longer change the run's verdict. */
export function isSettled(judgement: Judgement): boolean {
  const { latest } = judgement;
  return (
    !!latest && !latest.weightsOnly && findUnsettled(judgement, latest).every(({ status }) => status === 'writing')
  );
}

/** While a folder is being checked. Only `healthy` is certain, until the newest saves settle the verdict. */
export function triageSoFar(place: Place, artifacts: Artifact[], clock: Clock, hasNewest: boolean): FolderReport {
  const judgement = judge(artifacts, clock);
  const run = hasNewest && isSettled(judgement) ? summariseRun(place, judgement) : undefined;
  const isCertain = run !== undefined && run.restart.outcome !== 'unknown';
  const items = listItems(place.path, judgement).filter(
    ({ status, kind }) => status === 'healthy' && kind !== 'pointer',
  );
  return { path: place.path, pending: true, run: isCertain ? run : undefined, items, fixes: [] };
}

export function toFix({ id, kind, folder, recommended, items, summary, caution, bytes, together }: PlannedFix): Fix {
  return { id, kind, folder, recommended, items, summary, caution, bytes, together };
}
