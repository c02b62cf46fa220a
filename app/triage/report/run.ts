import { allOf, sumOf } from '../../model/collections';
import { childPath } from '../../model/files/paths';
import type { Run } from '../../model/report';
import { entriesOfSave, sizeOf, slotNameOf, wholeFindingOf, type Entry } from '../../series/entries';
import { isPast } from '../../series/present';
import type { Version } from '../../series/resume';
import { divergenceIn, findLastFinite } from '../divergence';
import type { Judgement } from '../judge';
import { predictRestart } from '../restart';
import { evidenceForResume } from '../resume-evidence';
import { describeEvents } from './events';
import { describeJob } from './job';
import { countLost, findFurthestLost, measureLoss } from './loss';
import { findSalvageable, reachVerdict } from './verdict';

function isReadThrough(entry: Entry): boolean {
  const finding = wholeFindingOf(entry);
  return finding?.depth === 'deep' && !finding.hasUnreadParts;
}

/** The report of one run, or nothing if the folder holds no checkpoint. */
export function summariseRun(folder: string, judgement: Judgement): Run | undefined {
  const { resume, latest, finishedBy, saves, present, location, restartRule: rule } = judgement;
  if (saves.length === 0) return undefined;
  const loadedAs = (name: string): string => childPath(folder, rule?.loadedAs?.(name) ?? name);
  const pathOf = (version: Version | undefined): string | null => (version ? loadedAs(version.lead.name) : null);
  const forecast = predictRestart(judgement);
  const { evidence: restartEvidence, picks, ...restart } = forecast;
  const evidence = resume && evidenceForResume(judgement, resume);
  const current = allOf(present.own.saves, entriesOfSave);
  const divergence = divergenceIn(judgement);
  const events = describeEvents(folder, judgement);
  const furthestLost = findFurthestLost(current);
  const loss = resume && measureLoss(furthestLost, resume);
  const safe = divergence ? divergence.lastSound : present.own.doubt ? undefined : resume;
  const target = safe && `${location}/${slotNameOf(safe.lead)}`;
  const salvageable = resume ? undefined : findSalvageable(judgement);
  return {
    path: folder,
    resume: pathOf(resume),
    latest: divergence ? null : pathOf(latest),
    ...reachVerdict(judgement, { forecast, events, current, evidence, loss, salvageable }),
    events,
    finished: finishedBy && true,
    job: describeJob(judgement),
    framework: rule?.name ?? null,
    restart: { picks: picks === undefined ? null : loadedAs(picks), ...restart },
    evidence: { resume: evidence, restart: restartEvidence },
    series:
      present.series.length === 0
        ? undefined
        : present.series.map(({ name, resume: own, saves: its }) => ({
            name,
            resume: pathOf(own),
            current: its.some(({ lead }) => !isPast(present, lead)),
          })),
    checksums: resume?.entries.every((entry) => wholeFindingOf(entry)?.checksums),
    stepsLost: resume && countLost(furthestLost, resume, 'step'),
    secondsLost: loss?.milliseconds && Math.round(loss.milliseconds / 1000),
    check: resume && (resume.entries.every(isReadThrough) ? 'deep' : 'quick'),
    lastFinite: pathOf(findLastFinite(judgement)) ?? undefined,
    lastSound: pathOf(divergence?.lastSound) ?? undefined,
    salvageable: salvageable && childPath(folder, salvageable.name),
    saveBytes: resume && sumOf(resume.entries, sizeOf),
    resumeWith: target && (rule?.resumeWith?.(target) ?? target),
  };
}
