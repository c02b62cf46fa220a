import { gapsOf, greatest, median } from '../../model/collections';
import { guessed, known, type Evidence } from '../../model/evidence';
import { childPath } from '../../model/files/paths';
import { mustStop } from '../../model/launch';
import { lastLaunchIn } from '../../model/notes';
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
import { asIsoTime, sentences } from '../../text/wording';
import * as say from '../../text/verdict/course';
import type { Judgement } from '../judge';
import { describeProgress, nameWithProgress } from './describe';

/** A run's events as the report gives them. */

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
  const summary = say.diverged({
    after: lastSound && describeProgress(lastSound.counter),
    newest: nameWithProgress(newest.lead),
    sign: sign === 'growth' ? growth : sign,
    lastSound: lastSound?.lead.name,
  });
  return { at: first.lead, summary, evidence: known(say.weightsShow(newest.lead.name)) };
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
  if (next && progressOf(next) <= progressOf(newest) + interval) return say.THREATS.overwritesNext(next.lead.name);

  const deletable = rotated.length < savesKept ? [] : rotated.filter(({ lead }) => lead.step !== bestStep);
  const oldest = greatest(deletable, (a, b) => writtenOf(b) - writtenOf(a));
  if (oldest && earlier.includes(oldest)) return say.THREATS.deletesNext(oldest.lead.name);
  if (next) return say.THREATS.overwritesLater(next.lead.name);
  const best = earlier.find(({ lead }) => lead.parsed.standing === 'best' && !isNumbered(lead.parsed));
  return best && say.THREATS.mayOverwrite(best.lead.name);
}

function tellGoingBack(event: WentBack, judgement: Judgement): Told {
  const { kind, reached, since, base, began, evidence } = event;
  const [first, last] = [since[0], since.at(-1)] as [Save, Save];
  const newest =
    since.findLast((save) => isNumbered(save.lead.parsed) && progressOf(save) === progressOf(last)) ?? last;
  const [now, then] = [placeOf(counterOf(newest)), placeOf(counterOf(reached))];
  const summary =
    kind === 'counter-reset'
      ? say.counterReset(then, nameWithProgress(newest.lead), nameWithProgress(reached.lead))
      : say.wentBack({
          isFreshStart: kind === 'started-over',
          isGuess: evidence.basis === 'guessed',
          to: base && placeOf(counterOf(base)),
          now,
          then,
          time: asIsoTime(began ?? writtenOf(first)),
          isTimeOfStart: began !== undefined,
        });
  return { at: first.lead, summary: sentences(summary, describeThreat(event, judgement)), evidence };
}

function tellLostState({ before, save, restarted, dropped, isKnown }: StateLost): Told {
  const [from, to] = [before, save].map((version) => factOf(version, 'learningRate'));
  const hasRisen =
    restarted.some(({ part }) => part === 'scheduler') && from !== undefined && to !== undefined && to > from;
  const after = placeOf(before.counter);
  return {
    at: save.lead,
    summary: say.lostState({ isKnown, after, restarted, dropped, rise: hasRisen ? [from, to] : undefined }),
    evidence: (isKnown ? known : guessed)(say.comparedSaves(save.lead.name, before.lead.name, isKnown)),
  };
}

function tellFinish({ save, unit, isKnown }: Finished): Told {
  const planned = factOf(save, unit === 'step' ? 'lastStep' : 'lastEpoch') ?? save.counter[unit] ?? 0;
  return {
    at: save.lead,
    summary: say.finished(save.lead.name, unit, planned, isKnown),
    evidence: (isKnown ? known : guessed)(say.plannedEnd(isKnown)),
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
    summary: say.STOPPED_BY_RUN,
    evidence: known(say.firstSaveShows(launch.firstSave?.why)),
  };
}

export function describeEvents(folder: string, judgement: Judgement): RunEvent[] {
  const stop = describeStop(folder, judgement);
  return [...judgement.course.map((event) => describeEvent(folder, event, judgement)), ...(stop ? [stop] : [])];
}
