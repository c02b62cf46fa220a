import type { LoaderMessage } from '../layout/framework';
import { AFTERMATH, LOADING, type LogLine } from '../logs/lines';
import { survivedAt } from '../logs/survival';

/** The part of a log that tells of the failure to explain. */
export interface LastError {
  /** The last exception with those that it was raised from, and whatever follows. With none, the whole log. */
  lines: LogLine[];
  /** What the same try of the job printed before it. */
  before: LogLine[];
  /** The line that is the failure itself. */
  line?: LogLine;
  message?: LoaderMessage;
}

/** Of the known messages in these lines, the most telling. A warning counts only where nothing else does. */
function findMessage(lines: LogLine[], messages: LoaderMessage[]): Pick<LastError, 'line' | 'message'> | undefined {
  const told = lines.filter(({ kind }) => kind !== 'frame');
  for (const some of [told.filter(({ kind }) => kind !== 'warning'), told.filter(({ kind }) => kind === 'warning')]) {
    for (const message of messages) {
      const line = some.findLast(({ text }) => message.pattern.test(text));
      if (line) return { line, message };
    }
  }
  return undefined;
}

/** `messages` has the most telling first. The last traceback outranks all that came before it. */
export function findLastError(all: LogLine[], messages: LoaderMessage[]): LastError {
  const isOwn = ({ kind, text }: LogLine): boolean => kind === 'exception' && !AFTERMATH.test(text);
  const previous = (index: number): number => all.findLastIndex((line, at) => at < index && isOwn(line));
  const last = previous(all.length);
  if (last < 0) return { lines: [], before: all, ...findMessage(all, messages) };

  // A job that trained on after it may have failed later, without a traceback.
  const survived = survivedAt(all, last);
  const later = survived < 0 ? undefined : findMessage(all.slice(survived), messages);
  if (later && later.line?.kind !== 'warning') return { lines: [], before: all.slice(survived), ...later };

  let first = last;
  while (all[first]?.isChained && previous(first) >= 0) first = previous(first);
  const lines = all.slice(first, survived < 0 ? undefined : survived).filter(({ kind }) => kind !== 'warning');
  // Every rank prints its traceback, and the try began with the last line before them that says what it loads.
  const loading = all.findLastIndex(
    ({ kind, text }, at) =>
      at < first && kind !== 'frame' && kind !== 'exception' && LOADING.test(text) && /[/.]\w/.test(text),
  );
  const start = previous(loading < 0 ? 0 : loading);
  return { lines, before: all.slice(start + 1, first), line: all[last], ...findMessage(lines, messages) };
}
