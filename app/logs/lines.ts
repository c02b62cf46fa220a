import { stripVTControlCharacters } from 'node:util';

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
const PROGRESS = /\b(steps?|iter(ation)?|epoch|loss)\b['"]?[\s:=[/]{0,8}\d|\d(it\/s|s\/it)\b/i;
const WARNING = /\bwarn(ing)?\b|Warning:/i;

/** What a launcher or another rank raises once the job is dying of something else. */
export const AFTERMATH =
  /ChildFailedError|SignalException|ProcessExitedException|CalledProcessError|Connection (closed|reset) by peer|BrokenPipeError|ncclRemoteError|remote process exited|Rendezvous(Connection|Closed)Error|DistNetworkError/;

export interface LogLine {
  /** As the log has it. */
  text: string;
  /** A `frame` is a line of source code or a file's name inside a traceback. */
  kind: 'exception' | 'frame' | 'progress' | 'warning' | 'other';
  /** An exception that was raised while the one before it was being handled. */
  isChained?: boolean;
}

export function readLines(log: string): LogLine[] {
  let [isInTraceback, isIgnored, isChained] = [false, false, false];
  const classify = (text: string): LogLine => {
    const own = text.replace(PREFIX, '');
    if (EXCEPTION.test(own) || (isInTraceback && ANY_EXCEPTION.test(own))) {
      const line: LogLine = { text, kind: isIgnored ? 'warning' : 'exception', isChained };
      isInTraceback = isIgnored = isChained = false;
      return line;
    }
    if (TRACEBACK.test(own)) isInTraceback = true;
    else if (isInTraceback && /^\s/.test(own)) return { text, kind: 'frame' };
    isIgnored ||= IGNORED.test(own);
    isChained ||= CHAINED.test(own);
    return { text, kind: WARNING.test(own) ? 'warning' : PROGRESS.test(own) ? 'progress' : 'other' };
  };
  return stripVTControlCharacters(log)
    .split(/[\r\n]+/)
    .filter((text) => text.trim() !== '')
    .map((text) => classify(text.slice(0, LONGEST_LINE)));
}

/** After this many lines of progress, a job has survived whatever came before them. */
export const STEPS_THAT_SURVIVE = 3;

/** A line in which a job says what it is about to load. */
export const LOADING = /\b(resum(e|es|ed|ing)|load(s|ed|ing)?|restor(e|es|ed|ing))(\b|_)|ckpt_path/i;
