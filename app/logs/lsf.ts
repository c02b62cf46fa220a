import type { Source } from '../model/files/source';

/** LSF writes a report on each job into the job's own output, either above that or below. */

const START = 'Sender: LSF System';
const ABOVE_OUTPUT = 'The output (if any) follows:';
const END = /^The output \(if any\) (follows|is above)/;
const VERDICT = /^(TERM_[A-Z_]+:|Exited with )/;
const LONGEST_REPORT = 2 ** 15;
const CHUNK_BYTES = 2 ** 20;
const MOST_SEARCHED = 2 ** 26;

/** The last job's lines, with LSF's verdict where it happened. The rest of a report goes, since it quotes the script. */
export function inOrderOfTime(lines: string[]): string[] {
  const lastEndIn = (some: string[]): number => some.findLastIndex((line) => END.test(line));
  const end = lastEndIn(lines);
  if (end < 0) return lines;
  const [above, below] = [lines.slice(0, end), lines.slice(end + 1)];
  const start = above.findLastIndex((line) => line.startsWith(START));
  const verdict = above.slice(start + 1).filter((line) => VERDICT.test(line));
  if (lines[end]?.startsWith(ABOVE_OUTPUT)) return [...below, ...verdict];
  return start < 0 ? lines : [...above.slice(lastEndIn(above) + 1, start), ...verdict, ...below];
}

/**
 * The last report that begins before `offset`, in a log whose reports stand above the output. Jobs append to one file,
 * so the report at its head may be an earlier job's.
 */
export async function readReportBefore(source: Source, offset: number): Promise<string> {
  const reportAt = async (start: number): Promise<string> => {
    const text = (await source.read(start, LONGEST_REPORT)).toString();
    const end = text.indexOf(ABOVE_OUTPUT);
    return end < 0 ? '' : `${text.slice(0, end)}${ABOVE_OUTPUT}\n`;
  };
  const first = offset > 0 ? await reportAt(0) : '';
  if (!first) return '';
  for (let end = offset; end > 0; end -= CHUNK_BYTES) {
    if (offset - end >= MOST_SEARCHED) return '';
    const start = Math.max(0, end - CHUNK_BYTES);
    const found = (await source.read(start, end - start + START.length - 1)).lastIndexOf(START);
    if (found >= 0) return reportAt(start + found);
  }
  return first;
}
