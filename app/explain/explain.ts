import type { LoaderMessage } from '../layout/framework';
import { FALL_BACK } from '../layout/messages';
import type { FrameworkRegistry } from '../layout/registry';
import { findEnding } from '../logs/endings';
import { LOADING, readLines, type LogLine } from '../logs/lines';
import { baseName } from '../model/files/paths';
import type { Explanation } from '../model/results/explanation';
import { folderOf, type LoadFailure, type Report, type RunEvent } from '../model/report';
import { describeEnding } from '../text/ending';
import { countOf, excerpt, sentences } from '../text/wording';
import { diagnose } from './diagnose';
import { describeHoldings } from './holdings';
import { findLastError, type LastError } from './last-error';
import { findMentions, type Mention } from './named-paths';
import { Scene, type Diagnosis, type Files } from './scene';
import { findStalePointers } from './stale-pointers';
import { SuspectFinder, type Found } from './suspects';

const FRESH =
  'It changed moments ago, so a job may still be writing it. Fixes are offered once it has been quiet, or you say that the job is dead.';
const ASSUMED = 'The log names no file, so this holds only if the job read this one.';
const NO_CHECKPOINT = 'It is no checkpoint that this tool lists, so no fix is offered.';

type Words = Pick<Explanation, 'damage' | 'meaning' | 'remedy'>;

const describeCleared = ({ cleared }: Found): string | undefined =>
  cleared && `The log names ${cleared.path}, which shows no damage now. ${cleared.reason}`;

function ofUnknownError(found: Found, hasError: boolean, holdings?: string): Words {
  const damage = found.suspects.length > 0;
  return {
    damage,
    meaning: hasError
      ? "The log's last error is no loader error that this tool knows."
      : 'The log holds no loader error that this tool knows.',
    remedy: damage
      ? sentences('But it names something that has a problem.', found.isFresh && FRESH)
      : (holdings ?? 'Nor does it name anything here that has a problem.'),
  };
}

function ofEvents(events: RunEvent[]): Words {
  const remedy = events.every(({ kind }) => kind === 'finished')
    ? 'To train on, raise the planned number of steps or epochs.'
    : 'The fixes that are offered for the run are the ways out.';
  return {
    damage: false,
    meaning: sentences('The log holds no error.', ...events.map(({ summary }) => summary)),
    remedy,
  };
}

function ofHarmlessMessage({ meaning, remedy }: LoaderMessage, found: Found, holdings?: string): Words {
  if (found.suspects.length === 0) return { damage: false, meaning, remedy: sentences(remedy, holdings) };
  return {
    damage: true,
    meaning: 'This message is not usually about damage, but the file that the log names is damaged.',
    remedy: found.isFresh ? FRESH : FALL_BACK,
  };
}

function ofDamage(
  { meaning, remedy = FALL_BACK }: LoaderMessage,
  found: Found,
  { items, check }: Report,
  outside?: string,
): Words {
  const [first] = found.suspects;
  const usually = `What this message usually means: ${meaning}`;
  if (first) {
    const isListed = items.some(({ path }) => path === first.path);
    return {
      damage: true,
      meaning: found.cleared ? usually : meaning,
      remedy: sentences(describeCleared(found), found.isFresh ? FRESH : isListed ? remedy : NO_CHECKPOINT),
    };
  }
  if (outside !== undefined)
    return {
      damage: false,
      meaning: `The job could not find ${excerpt(outside, 200)}.`,
      remedy: 'That is not under this folder, and nothing here is like it.',
    };
  const unread = found.inReach.filter(({ status, partOf }) => status === 'unreadable' && !partOf).length;
  return {
    damage: true,
    meaning: usually,
    remedy: sentences(
      describeCleared(found) ?? 'But no such damage shows in what the log could mean here.',
      unread > 0 && `${countOf(unread, 'item')} could not be checked.`,
      `The log may be older than the files, or the job may load from elsewhere${check === 'deep' ? '' : ', or a deep check may show it'}.`,
    ),
  };
}

/** The error's own path, if it is absolute and has nothing in common with the opened folder. */
function findOutside(mentions: Mention[], { items }: Report): string | undefined {
  const own = mentions.filter(({ role }) => role === 'error');
  const names = new Set(items.map(({ path }) => baseName(path)));
  const isForeign = own.every(({ path, names: its }) => path === undefined && !its.some((name) => names.has(name)));
  return isForeign ? own.find(({ text }) => text.startsWith('/'))?.text : undefined;
}

export interface Request {
  log: string;
  /** The run that is open. */
  run?: string;
}

function readError({ log, run }: Request, report: Report, frameworks: FrameworkRegistry, files?: Files): Reading {
  const lines = readLines(log);
  const error = findLastError(lines, frameworks.messages);
  const mentions = findMentions(error, report);
  return { lines, error, mentions, scene: files && new Scene(error, mentions, report, frameworks, files, run) };
}

interface Reading {
  lines: LogLine[];
  error: LastError;
  mentions: Mention[];
  scene?: Scene;
}

/** Why the job that wrote a run's own log could not load a whole save. Nothing if that is in any doubt. */
export async function findLoadFailure(
  request: Request,
  report: Report,
  frameworks: FrameworkRegistry,
  files: Files,
): Promise<LoadFailure | undefined> {
  const { error, scene } = readError(request, report, frameworks, files);
  // An optimizer of another kind may fail only at its first step, but no load fails once the training has gone on.
  const start = error.before.findLastIndex(
    ({ kind, text }) => kind === 'start' || (kind !== 'frame' && LOADING.test(text)),
  );
  const hasTrained =
    error.before.slice(start + 1).filter(({ kind }) => kind === 'progress' || kind === 'save').length > 2;
  const found =
    scene && error.line && !(hasTrained && /KeyError|No such file/.test(error.line.text))
      ? await diagnose(scene)
      : undefined;
  if (!found || found.isUnsure) return undefined;
  const { path, meaning, remedy, steps, isAssumed } = found;
  return { path, meaning, remedy: sentences(remedy, isAssumed && ASSUMED), steps };
}

function ofDiagnosis(
  { path, meaning, remedy, steps, isUnsure, isAssumed }: Diagnosis,
  scene: Scene,
): Omit<Explanation, 'events'> {
  const item = scene.itemAt(path) ?? scene.saveAround(path);
  const isNamed =
    scene.given.length > 0 && (scene.named().length > 0 || !item || steps.some(({ language }) => language === 'path'));
  const named = isNamed || scene.given.some((one) => one.path === path);
  const doubt = isUnsure
    ? 'The error may not be about this save.'
    : isAssumed
      ? ASSUMED
      : !named && scene.report.runs.length > 1 && 'The log names no save, and this one fits the error.';
  return {
    message: scene.error.line && excerpt(scene.error.line.text.trim(), 400),
    damage: false,
    meaning,
    remedy: sentences(remedy, doubt),
    steps,
    suspects: [{ path, folder: folderOf(item ?? { path }), reason: meaning, named, fixes: [] }],
  };
}

/** Where nothing explains an error of a load, all that is said is what the save holds. */
async function describeLoaded(scene: Scene | undefined, isOfLoad: boolean): Promise<string | undefined> {
  const items = !scene?.error.line ? [] : isOfLoad || scene.named().length > 0 ? scene.candidates().slice(0, 1) : [];
  return scene?.search(items, (save) => describeHoldings(scene, save));
}

/** Says what a job's last error means and which files give it. It goes by the log first, and then by the files. */
export async function explainLog(
  request: Request,
  report: Report,
  frameworks: FrameworkRegistry,
  files?: Files,
): Promise<Explanation> {
  const { lines, error, mentions, scene } = readError(request, report, frameworks, files);
  const { message, line } = error;
  const sideFiles = files?.sideFiles;
  const search = { report, message, line: line?.text ?? '', mentions, sideFiles, openRun: request.run };
  const found = await new SuspectFinder(search).find();
  const ending = findEnding(lines);
  const cause = ending?.cause === 'finished' || ending?.cause === 'error' ? undefined : ending?.cause;
  const ended = ending && cause && { cause, line: ending.line, summary: describeEnding(cause, ending.line) };
  const stale = sideFiles && (await findStalePointers(error, report, sideFiles));
  const namesDamage = found.suspects.some(({ path, named }) => named && scene?.itemAt(path));
  const diagnosis = scene && !stale && !namesDamage && (await diagnose(scene));
  if (diagnosis) return { ...ofDiagnosis(diagnosis, scene), events: [], ended };

  // A job that starts over, diverges or has nothing left to do says nothing of it.
  const isSilent = !message && line === undefined && found.suspects.length === 0 && report.runs.length === 1;
  const events = (isSilent && report.runs[0]?.events) || [];
  const holdings = found.suspects.length === 0 && !message?.fits ? await describeLoaded(scene, !!message) : undefined;
  const words =
    events.length > 0
      ? ofEvents(events)
      : !message
        ? ofUnknownError(found, line !== undefined, holdings)
        : message.fits
          ? ofDamage(
              message,
              found,
              report,
              /No such file/.test(line?.text ?? '') ? findOutside(mentions, report) : undefined,
            )
          : ofHarmlessMessage(message, found, holdings);
  return {
    message: message && line && excerpt(line.text.trim(), 400),
    ...words,
    steps: [],
    suspects: found.suspects,
    ...stale,
    events,
    ended,
  };
}
