import { TRASH_FOLDER } from '../layout/file-kinds';
import { modifiedOf, type Artifact } from '../model/artifact';
import { isDefined } from '../model/collections';
import { isBad, type Fix, type FolderReport } from '../model/report';
import { isNumbered } from '../names/name';
import { looksAmiss } from '../series/course/divergence';
import { isRecent, isWhole, writtenOf, type Entry } from '../series/entries';
import { SAME_TIME_MS } from '../series/habits';
import { findUnsettled, type Judgement } from './judge';
import { planFixes } from './plan';
import type { PlannedFix } from './plan/planner';
import { listItems } from './report/items';
import { summariseRun } from './report/run';

export interface Triage {
  judgement: Judgement;
  report: FolderReport;
  plan: PlannedFix[];
  /** When a quiet period ends, so that the verdict may change although no file has. */
  expires: number | undefined;
}

const TRASH_IS_UPLOADED = `This run has push_to_hub set, so the Trainer would upload the trash (${TRASH_FOLDER}) with the model. Empty the trash before the job restarts, and move away or delete whatever that leaves.`;

export const isUnread = (artifact: Artifact): boolean =>
  artifact.kind === 'checkpoint' && artifact.finding.verdict === 'unread';

export const uploadsRun = (artifact: Artifact): boolean =>
  artifact.kind === 'checkpoint' && !!artifact.folder?.uploadsRun;

export interface TriagedFolder {
  path: string;
  /** A folder outside the opened one gets no fixes. */
  mayChange: boolean;
  hasTrash: boolean;
}

/** From what was found in one folder to what is said and done about it. */
export function triageFolder({ path, mayChange, hasTrash }: TriagedFolder, judgement: Judgement): Triage {
  const { artifacts } = judgement;
  if (artifacts.length === 0)
    return { judgement, report: { path, items: [], fixes: [] }, plan: [], expires: undefined };
  const plan = mayChange && !artifacts.some(isUnread) ? planFixes(path, judgement) : [];
  const run = summariseRun(path, judgement);
  if (run && (hasTrash || plan.length > 0) && artifacts.some(uploadsRun)) run.trashWarning = TRASH_IS_UPLOADED;
  const report = { path, run, items: listItems(path, judgement), fixes: plan.map(toFix) };
  return { judgement, report, plan, expires: findExpiry(judgement) };
}

/** When each of its files was last written. */
export const timesOf = ({ artifacts, auxiliary }: Judgement): number[] =>
  [...artifacts, ...auxiliary.map((one) => one.auxiliary)].map(modifiedOf).filter(isDefined);

function findExpiry(judgement: Judgement): number | undefined {
  const recent = timesOf(judgement).filter((time) => isRecent(time, judgement.clock));
  return recent.length > 0 ? recent.reduce((a, b) => Math.min(a, b)) + judgement.clock.quietMs : undefined;
}

/** Whether the saves that have not been read yet can no longer change the run's verdict. */
export function isSettled(judgement: Judgement): boolean {
  const { latest, entries, saves } = judgement;
  if (!latest || latest.weightsOnly || findUnsettled(judgement, latest).some(({ status }) => status !== 'writing'))
    return false;
  const all = [...entries.values()];
  if (all.every(({ status }) => status !== 'unread')) return true;
  // Only older saves can show whether odd weights have diverged, and since when.
  if (looksAmiss(latest.lead.checkpoint?.sample ?? undefined)) return false;
  // What a save lacks, which series is the present and whether the job went back are all learned from older saves.
  const isDoubtful = ({ parsed, status, checkpoint }: Entry): boolean =>
    status === 'missing' || checkpoint?.folder?.evidence !== undefined || (isBad(status) && !isNumbered(parsed));
  const numbered = saves.filter(({ lead }) => isNumbered(lead.parsed) && lead.parsed.standing !== 'best');
  const { numbers } = latest.lead.parsed;
  const isCounted = numbers.length === 0 || [latest.lead.step, latest.lead.epoch].includes(numbers.at(-1));
  if (
    !isCounted ||
    all.some(isDoubtful) ||
    new Set(numbered.map(({ lead }) => lead.parsed.stem)).size > 1 ||
    numbered.some(
      (save) => save.lead.status === 'unread' && writtenOf(save) > (latest.lead.modified ?? 0) + SAME_TIME_MS,
    ) ||
    (latest.save.doubt ?? judgement.present.evidence ?? judgement.present.own.doubt)
  )
    return false;
  const isTaught = (entry: Entry): boolean =>
    entry !== latest.lead && isWhole(entry) && entry.parsed.pattern === latest.lead.parsed.pattern;
  const { isLearned, restartRule } = latest.lead.checkpoint?.folder ?? {};
  return !(isLearned ?? restartRule?.guess) || all.some(isTaught);
}

/** While a folder is being checked. Only `healthy` is certain, until the newest saves settle the verdict. */
export function triageSoFar(path: string, judgement: Judgement, hasNewest: boolean): FolderReport {
  const run = hasNewest && isSettled(judgement) ? summariseRun(path, judgement) : undefined;
  const isCertain = run !== undefined && run.restart.outcome !== 'unknown';
  // A step's folder may yet turn out to lack a part.
  const items = listItems(path, judgement).filter(
    ({ status, kind, format }) =>
      status === 'healthy' && kind !== 'pointer' && (run !== undefined || format !== 'folder'),
  );
  return { path, pending: true, run: isCertain ? run : undefined, items, fixes: [] };
}

export function toFix(planned: PlannedFix): Fix {
  const { steps: _steps, reliesOn: _reliesOn, dropsSums: _sums, sibling: _sibling, meant: _meant, ...fix } = planned;
  return fix;
}
