import { gapsOf, greatest, median } from '../../model/collections';
import { guessed, known, type Evidence } from '../../model/evidence';
import { childPath } from '../../model/files/paths';
import { mustStop } from '../../model/launch';
import { lastLaunchIn } from '../../model/notes';
import { formatMetric } from '../../model/metrics';
import type { RunEvent } from '../../model/report';
import { isNumbered } from '../../names/name';
import type { CourseEvent, Finished } from '../../series/course/course';
import type { Divergence } from '../../series/course/divergence';
import type { WentBack } from '../../series/course/going-back';
import type { StateLost } from '../../series/course/lost-state';
import { factOf } from '../../series/course/trail';
import { counterOf, writtenOf, type Entry, type Save } from '../../series/entries';
import type { Version } from '../../series/resume';
import { progressOf } from '../../series/tries';
import { asIsoTime, formatNumber, formatTime, listOf, sentences } from '../../text/wording';
import type { Judgement } from '../judge';
import { describeProgress, nameWithProgress } from './describe';

/** Puts the events of a run into words. */

interface Told {
  /** The save at which it shows. */
  at: Entry;
  summary: string;
  evidence: Evidence;
}

/** "step 1,200", or the file's name if it has no counter. */
const placeOf = (counter: Entry): string => describeProgress(counter) ?? counter.name;

function tellDivergence({ sign, growth, since, lastSound }: Divergence): Told {
  const [first, newest] = [since[0], since.at(-1)] as [Version, Version];
  const shows = sign === 'growth' ? `weights ${formatMetric(Number(growth.toPrecision(2)))} times as large` : sign;
  const when = lastSound && describeProgress(lastSound.counter);
  return {
    at: first.lead,
    summary: sentences(
      `Training diverged${when ? ` after ${when}` : ''}: ${nameWithProgress(newest.lead)} holds ${shows}.`,
      lastSound ? `The last sound save is ${lastSound.lead.name}.` : 'No save is known to be sound.',
    ),
    evidence: known(`The weights of ${newest.lead.name} show it.`),
  };
}

/** Which of the earlier saves the job destroys first, if it goes on as it has. */
function describeThreat({ earlier, since }: WentBack, { restartRule, saves }: Judgement): string | undefined {
  const numbered = since.filter(({ lead }) => isNumbered(lead.parsed));
  const newest = (numbered.at(-1) ?? since.at(-1)) as Save;
  const { savesKept = Infinity, bestStep } = newest.lead.facts;
  const rotated = saves.filter(({ line }) => line === newest.line);
  const ahead = earlier.filter((save) => save.line === newest.line && progressOf(save) > progressOf(newest));
  const next = greatest(ahead, (a, b) => progressOf(b) - progressOf(a));
  const intervalOf = (some: Save[]): number | undefined => median(gapsOf(some.map(progressOf).sort((a, b) => a - b)));
  const interval = intervalOf(numbered) ?? intervalOf(ahead) ?? progressOf(newest);
  if (restartRule?.neverOverwrites) return undefined;
  if (next && progressOf(next) <= progressOf(newest) + interval) return `Its next save overwrites ${next.lead.name}.`;

  const deletable = rotated.length < savesKept ? [] : rotated.filter(({ lead }) => lead.step !== bestStep);
  const oldest = greatest(deletable, (a, b) => writtenOf(b) - writtenOf(a));
  if (oldest && earlier.includes(oldest)) return `Its next save deletes ${oldest.lead.name}.`;
  if (next) return `It overwrites ${next.lead.name} when it gets that far.`;
  const best = earlier.find(({ lead }) => lead.parsed.standing === 'best' && !isNumbered(lead.parsed));
  return best && `It may overwrite ${best.lead.name} at any save.`;
}

function tellGoingBack(event: WentBack, judgement: Judgement): Told {
  const { kind, reached, since, base, began, evidence } = event;
  const [first, last] = [since[0], since.at(-1)] as [Save, Save];
  const newest =
    since.findLast((save) => isNumbered(save.lead.parsed) && progressOf(save) === progressOf(last)) ?? last;
  const [now, then] = [newest, reached].map((save) => placeOf(counterOf(save)));
  const threat = describeThreat(event, judgement);
  if (kind === 'counter-reset') {
    const summary = `This job counted from the start again after ${then}, but went on training: ${nameWithProgress(newest.lead)} is further on than ${nameWithProgress(reached.lead)}.`;
    return { at: first.lead, summary: sentences(summary, threat), evidence };
  }
  const isGuess = evidence.basis === 'guessed';
  const to = base ? placeOf(counterOf(base)) : 'an earlier save';
  const did = kind === 'started-over' ? 'started over' : `${isGuess ? 'gone' : 'went'} back to ${to}`;
  const time = asIsoTime(began ?? writtenOf(first));
  const when = time ? ` ${began === undefined ? 'before' : 'at about'} ${formatTime(time)}` : '';
  const summary = `This job ${isGuess ? 'may have ' : ''}${did}${when}. It is at ${now}; the earlier training had reached ${then}.`;
  return { at: first.lead, summary: sentences(summary, threat), evidence };
}

function tellLostState({ before, save, restarted, dropped, isKnown }: StateLost): Told {
  const [from, to] = [before, save].map((version) => factOf(version, 'learningRate'));
  const counts = restarted.map(
    ({ part, from, to }) =>
      `the ${part}'s count began again (${to < from ? `${formatNumber(from)}, then ${formatNumber(to)}` : `${formatNumber(to)}, and not ${formatNumber(from + to)}`})`,
  );
  const hasRisen =
    restarted.some(({ part }) => part === 'scheduler') && from !== undefined && to !== undefined && to > from;
  const signs = [
    ...counts,
    ...(hasRisen ? [`the learning rate rose from ${formatMetric(from)} to ${formatMetric(to)}`] : []),
  ];
  const [job, after] = [`This job ${isKnown ? '' : 'may have '}`, `after ${placeOf(before.counter)}`];
  const why = `${save.lead.name} was held against ${before.lead.name}.`;
  return {
    at: save.lead,
    summary: sentences(
      signs.length > 0 && `${job}lost its ${listOf(restarted.map(({ part }) => part))} ${after}: ${listOf(signs)}.`,
      dropped.length > 0 &&
        `${job}stopped saving its ${listOf(dropped, 5)} ${after}, so a resume from ${save.lead.name} or later goes on without.`,
    ),
    evidence: isKnown ? known(why) : guessed(`${why} Two saves are too few to show the run's habits.`),
  };
}

function tellFinish({ save, unit, isKnown }: Finished): Told {
  const planned = formatNumber(factOf(save, unit === 'step' ? 'lastStep' : 'lastEpoch') ?? save.counter[unit] ?? 0);
  return {
    at: save.lead,
    summary: `The training ${isKnown ? 'has' : 'seems to have'} finished: ${save.lead.name} is at ${unit} ${planned} of ${planned}, so a resume has nothing left to do.`,
    evidence: isKnown
      ? known('Its framework records how many steps were planned.')
      : guessed('That is what the settings in the save seem to plan.'),
  };
}

function tell(event: CourseEvent, judgement: Judgement): Told {
  if (event.kind === 'diverged') return tellDivergence(event);
  if (event.kind === 'state-lost') return tellLostState(event);
  return event.kind === 'finished' ? tellFinish(event) : tellGoingBack(event, judgement);
}

export function describeEvent(folder: string, event: CourseEvent, judgement: Judgement): RunEvent {
  const { at, summary, evidence } = tell(event, judgement);
  return { kind: event.kind, save: childPath(folder, at.name), summary, evidence };
}

/** A job that `run` has stopped leaves no trace in the saves. Its record tells of it until the training has gone on. */
function describeStop(folder: string, { notes, entries, resume, course }: Judgement): RunEvent | undefined {
  const launch = lastLaunchIn(notes);
  if (!launch?.ended || !mustStop(launch) || !resume || course.some(({ kind }) => kind === 'started-over'))
    return undefined;
  const handed = entries.get(launch.handed?.names[0] ?? '');
  const isAsLeft = launch.wasTakenBack
    ? handed?.rank === resume.counter.rank && (handed.modified ?? Infinity) <= launch.ended.upTo
    : writtenOf(resume) <= launch.ended.upTo;
  if (!isAsLeft) return undefined;
  return {
    kind: 'started-over',
    save: childPath(folder, resume.lead.name),
    summary: `The last job started over, and was stopped. Check that it loads the save that it is given before you start it again.`,
    evidence: known(`"run" held its first save against the one that it was given: ${launch.firstSave?.why}.`),
  };
}

export function describeEvents(folder: string, judgement: Judgement): RunEvent[] {
  const stop = describeStop(folder, judgement);
  return [...judgement.course.map((event) => describeEvent(folder, event, judgement)), ...(stop ? [stop] : [])];
}
