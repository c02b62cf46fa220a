import type { Evidence } from '../../model/evidence';
import { baseName } from '../../model/files/paths';
import { type Fix, type Run } from '../../model/report';
import { CONFIG_FILE, configLine, HIGHEST } from '../../model/run-config';
import { alarmsOf, hasDiverged } from '../events';
import { listOf, sentences } from '../wording';

/** What a run's verdict rests on. Its guesses stay in view, and the rest is shown on request. */

export interface Ground extends Pick<Evidence, 'basis'> {
  subject: string;
  why: string;
  settledBy?: string;
}

const MOST_SERIES_LISTED = 6;

export const answerOf = ({ verdict, detail }: Run): string => sentences(verdict, detail);

/** Whether it resumes with nothing done to it. */
export const isFine = ({ state, resumesAsItIs }: Run): boolean => state === 'ready' || resumesAsItIs === true;

/** Whether a restart would load another save than the resume point, and there is no fix for that. */
const missesResumePoint = (run: Run, fixes: Fix[]): boolean =>
  run.state === 'attention' &&
  !run.resumesAsItIs &&
  !run.loadFailure &&
  !run.events?.length &&
  fixes.length === 0 &&
  run.resumeWith !== undefined &&
  run.restart.picks !== run.resume;

/** Whether the fix of a damaged save is withheld, since its job may still be at work. */
export const awaitsQuiet = (run: Run, fixes: Fix[]): boolean =>
  missesResumePoint(run, fixes) &&
  run.job?.savedLately === true &&
  ['crashes', 'loads-damage'].includes(run.restart.outcome);

export const mustBeTold = (run: Run, fixes: Fix[]): boolean =>
  missesResumePoint(run, fixes) && !awaitsQuiet(run, fixes);

/** A report that an earlier release saved may have none. */
export function groundsOf(run: Run): Ground[] {
  const { evidence, events = [] } = run;
  const subjects = [
    ...events.map((event) => ['What happened', event.evidence] as const),
    ['The resume point', hasDiverged(run) ? undefined : evidence?.resume],
    ['What a restart loads', evidence?.restart],
  ] as const;
  const grounds = subjects.flatMap(([subject, one]): Ground[] => (one ? [{ ...one, subject }] : []));
  return grounds.filter(({ why }, index) => grounds.findIndex((other) => other.why === why) === index);
}

/** The words before a run's `resumeWith`. */
export function resumeLabelOf(run: Run): string {
  if (run.lastSound) return 'To go on from the last sound save, resume with';
  if (alarmsOf(run).length > 0) return 'To go on as things are, and not go back, resume with';
  return run.resume === run.latest ? 'Resume with' : 'Once mended, resume with';
}

export interface Doubt {
  text: string;
  /** The line for the config file that answers the text with yes. */
  settledBy?: string;
}

/** The guesses that a verdict leans on. What a restart loads is one of them only if the verdict speaks of it. */
export function doubtsOf(run: Run): Doubt[] {
  const { resume, restart } = run.loadFailure ? {} : (run.evidence ?? {});
  const answer = answerOf(run);
  const doubts: Doubt[] = [];
  if (resume?.basis === 'guessed') {
    const isExplained = answer.includes(resume.why) || run.events?.some(({ evidence }) => evidence.why === resume.why);
    const { why, settledBy } = resume;
    doubts.push({ text: sentences(!isExplained && why, settledBy && questionOf(settledBy)), settledBy });
  }
  if (restart?.basis === 'guessed' && /\ba restart will probably\b/i.test(answer)) {
    const { why, settledBy } = restart;
    doubts.push({ text: settledBy ? questionOf(settledBy) : why, settledBy });
  }
  return doubts.filter(
    ({ text, settledBy }, index) => text && !(index && settledBy && settledBy === doubts[0]?.settledBy),
  );
}

/** The lesser remarks, and the forecast if the verdict has not given it. */
export function notesOf(run: Run): string[] {
  const { restart, notes = [], series = [] } = run;
  const newest = series.map(
    ({ name, resume, current }) =>
      `${resume ? baseName(resume) : `nothing intact of ${name}`}${current ? '' : ' (not the current one)'}`,
  );
  return [
    ...(answerOf(run).includes(restart.summary) ? [] : [restart.summary]),
    ...notes,
    ...(newest.length > 0 ? [`The newest of each series: ${listOf(newest, MOST_SERIES_LISTED)}.`] : []),
  ];
}

const QUESTIONS: Record<string, string> = {
  loads: 'Does your job load this name?',
  series: 'Are all these saves one training?',
  together: 'Do these files make one save?',
  needs: 'Does every save need this file?',
};

/** What a line for the config file answers with yes. */
export function questionOf(line: string): string {
  if (line === configLine('loads', HIGHEST)) return 'Does your job load the highest step?';
  if (/^loads .*\*/.test(line)) return 'Does your job load the highest step with such a name?';
  return QUESTIONS[line.split(' ', 1)[0] ?? ''] ?? 'Is this true of your job?';
}

export const howToSettle = (line: string, isFirst = true): string =>
  `If so, add${isFirst ? ` to ${CONFIG_FILE}` : ''}: ${line}`;
