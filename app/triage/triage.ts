import { modifiedOf, type Artifact } from '../layouts/artifact';
import type { Fix, FolderReport } from '../report';
import { isRecent, type Clock } from './entries';
import { listItems } from './items';
import { judge, type Judgement } from './judge';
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

/** From what was found in one folder to what is said and done about it. A folder outside PATH gets no fixes. */
export function triageFolder(place: Place, artifacts: Artifact[], clock: Clock, mayChange: boolean): Triage {
  const { path } = place;
  const judgement = judge(artifacts, clock);
  const plan = mayChange ? planFixes(path, judgement) : [];
  const report = {
    path,
    run: summariseRun(place, judgement),
    items: listItems(path, judgement),
    fixes: plan.map(toFix),
  };
  const dated = [...artifacts, ...judgement.loose.map(({ loose }) => loose)];
  const recent = dated.map((artifact) => modifiedOf(artifact) ?? -Infinity).filter((time) => isRecent(time, clock));
  const expires = recent.length > 0 ? recent.reduce((a, b) => Math.min(a, b)) + clock.quietMs : undefined;
  return { judgement, report, plan, expires };
}

/** While a folder is being checked. Only `healthy` is certain before a file's neighbours are known. */
export function triageSoFar(path: string, artifacts: Artifact[], clock: Clock): FolderReport {
  const whole = artifacts.filter(
    (one) => one.kind === 'checkpoint' && !one.leftover && one.finding.verdict === 'whole',
  );
  const items = listItems(path, judge(whole, clock)).filter(({ status }) => status === 'healthy');
  return { path, pending: true, items, fixes: [] };
}

export function toFix({ id, kind, folder, recommended, items, summary, caution, bytes, together }: PlannedFix): Fix {
  return { id, kind, folder, recommended, items, summary, caution, bytes, together };
}
