import { stripVTControlCharacters } from 'node:util';
import { inOrderOfTime } from './lsf';

/** What kind of line a job's log has. */

const LONGEST_LINE = 4000;

/** What launchers put before each line: srun's task, torchrun's rank, a time in brackets, or Ray's actor. */
const PREFIX = /^(?: ?\d+: |\[[^\]]{1,60}\]:? ?|\([^)]{0,80}pid=\d+[^)]{0,40}\) |[\w.-]{0,40}\d: (?=\S| {2}))+/;
const EXCEPTION = /^(?:[a-z_]\w*\.)*(?:[A-Z]\w*)?(?:Error|Exception|Interrupt)(?::|$)/;
/** Inside a traceback, the first line that is not indented is its exception, whatever that is called. */
const ANY_EXCEPTION = /^(?:[a-z_]\w*\.)*[A-Z][a-z]+[A-Z]\w*(?::|$)/;
const TRACEBACK = /Traceback \(most recent call last\):/;
/** Python goes on after these. */
const IGNORED = /^Exception ignored (in|on)|^--- Logging error ---/;
const CHAINED = /^(During handling of the above exception|The above exception was the direct cause)/;
const WARNING = /\bwarn(ing)?\b|Warning:/i;

const FINISH =
  /\btraining (is |has |was )?(complete|finished|done)|\b(finished|done) training\b|`Trainer\.fit` stopped: `max_|\d epochs completed in/i;
const ONLY_A_PART = /\b(epoch|fold|stage|round|phase) \d/i;
const START =
  /\b(resum(ing|ed)( \w+)? (from|at)|restor(ing|ed)( \w+){0,2} from|load(ing|ed) checkpoint(?! shards)|(start(ing|ed)?|running) training(?! (for |of )?epoch)|training start(s|ed))\b/i;
const SAVE = /\b(sav(ed|ing)|wrote|written)\b/i;
const OF_A_CHECKPOINT =
  /checkpoint|ckpt|\b(model|state|snapshot)\b|\.(pth?|safetensors)\b|(step|iter|epoch)\w*[\s=-]?\d/i;
/** After such a word, a clause tells of something that did not happen, or has not yet. */
const NOT_DONE = /\b(fail(s|ed|ure)?|error|cannot|unable|not|no|skip\w*|will|can|while|before)\b(?![/_-])/i;
/** A tracker repeats the last figures when the job ends, however it ends. */
const TRACKER = /^(wandb|swanlab|COMET \w+):/;
const EPOCH = /(?<![a-z])epoch['"]?[\s:=[/_-]{0,8}(\d+(?:\.\d+)?)/i;
const STEP =
  /(?<![a-z])(?:steps?|it(?:er(?:ation)?)?|batch|updates?|checkpoint|ckpt|model(?=_\d+\.))['"]?[\s:=[/_-]{0,12}(\d+(?:,\d{3})*)/i;
const BAR = /(?<!\d)(\d+)(\/\d+(?= \[|\])|it(?= \[))/;
const EVALUATION = /eval|validat|testing|predicting/i;

/** A launcher's word that the job's processes are gone, or the job's own that it is on its way out. */
const LEAVING =
  /srun: error:|exits with return code|\(exitcode: |ChildFailedError|\bSIG(TERM|INT|USR\d)\b|(received|caught|got) signal|emergency|(before|on) (exit|crash)|\bexiting\b|shutting down/i;

/** What a launcher or another rank raises once the job is dying of something else. */
export const AFTERMATH =
  /ChildFailedError|SignalException|ProcessExitedException|CalledProcessError|Connection (closed|reset) by peer|BrokenPipeError|ncclRemoteError|remote process exited|Rendezvous(Connection|Closed)Error|DistNetworkError/;

/** How far a line says that the training has come. A figure that it does not give is 0. */
export interface Count {
  /** The same for all the lines that one statement prints. */
  name: string;
  epoch: number;
  step: number;
  /** It is a bare progress bar, which may be any loop's. */
  isBar: boolean;
  /** Of its line. */
  index: number;
  /** The last count of the same name. */
  previous?: Count;
}

export interface LogLine {
  /** As the log has it. */
  text: string;
  /** A `frame` is a line of source code or a file's name inside a traceback. */
  kind: 'exception' | 'frame' | 'warning' | 'start' | 'progress' | 'save' | 'finish' | 'other';
  count?: Count;
  isLeaving?: boolean;
  /** An exception that was raised while the one before it was being handled. */
  isChained?: boolean;
}

export const withoutPrefix = (text: string): string => text.replace(PREFIX, '');

function countIn(own: string, index: number): Count | undefined {
  const [epoch, step, bar] = [EPOCH.exec(own), STEP.exec(own), BAR.exec(own)];
  const first = Math.min(...[epoch, step, bar].map((match) => match?.index ?? Infinity));
  if (first === Infinity) return undefined;
  const label = own.slice(0, first).replace(/[^a-z]+/gi, '');
  // Loading and uploading have bars too, and go on in one rank after another has died.
  if (!epoch && !step && label !== '' && !/^train/i.test(label)) return undefined;
  if (EVALUATION.test(label) && !SAVE.test(own)) return undefined;
  return {
    name: [label, !!epoch, !!step, bar?.[2]].join(),
    epoch: Number(epoch?.[1] ?? 0),
    step: Number((step ?? bar)?.[1]?.replaceAll(',', '') ?? 0),
    isBar: !epoch && !step,
    index,
  };
}

function kindOf(own: string, hasCount: boolean): LogLine['kind'] {
  if (WARNING.test(own)) return 'warning';
  if (TRACKER.test(own)) return 'other';
  const says = (pattern: RegExp): boolean => {
    const at = own.search(pattern);
    if (at < 0 || /\bfailed\b/i.test(own.slice(at))) return false;
    return !NOT_DONE.test(
      own
        .slice(0, at)
        .split(/[,;.!] /)
        .at(-1) ?? '',
    );
  };
  if (says(FINISH) && !ONLY_A_PART.test(own)) return 'finish';
  if (says(START)) return 'start';
  if (says(SAVE) && OF_A_CHECKPOINT.test(own)) return 'save';
  return hasCount && !SAVE.test(own) ? 'progress' : 'other';
}

export function readLines(log: string): LogLine[] {
  let [isInTraceback, isIgnored, isChained] = [false, false, false];
  const counts = new Map<string, Count>();
  const classify = (text: string, index: number): LogLine => {
    const own = withoutPrefix(text);
    if (EXCEPTION.test(own) || (isInTraceback && ANY_EXCEPTION.test(own))) {
      const line: LogLine = { text, kind: isIgnored ? 'warning' : 'exception', isChained };
      isInTraceback = isIgnored = isChained = false;
      return line;
    }
    if (TRACEBACK.test(own)) isInTraceback = true;
    else if (isInTraceback && /^\s/.test(own)) return { text, kind: 'frame' };
    isIgnored ||= IGNORED.test(own);
    isChained ||= CHAINED.test(own);
    const count = countIn(own, index);
    const kind = kindOf(own, count !== undefined);
    if (!count || (kind !== 'progress' && kind !== 'save')) return { text, kind };
    count.previous = counts.get(count.name);
    counts.set(count.name, count);
    return { text, kind, count };
  };
  return inOrderOfTime(stripVTControlCharacters(log).split(/[\r\n]+/))
    .filter((text) => text.trim() !== '')
    .map((text) => text.slice(0, LONGEST_LINE))
    .map((text, index) => ({ ...classify(text, index), isLeaving: LEAVING.test(text) }));
}

/** A line in which a job says what it is about to load. */
export const LOADING = /\b(resum(e|es|ed|ing)|load(s|ed|ing)?|restor(e|es|ed|ing))(\b|_)|ckpt_path/i;
