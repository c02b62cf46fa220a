import { groupBy } from '../../model/collections';
import { folderOf, RUN_STATES, type Item, type Report, type Run } from '../../model/report';
import { describeDeath } from '../verdict/cause';
import { groundsOf, notesOf, resumeLabelOf } from '../verdict/grounds';
import { printable } from '../printable';
import { countOf, formatBytes, formatTime, sentences } from '../wording';

export const MARKDOWN_HEADING = '# Checkpoints in';
const MOST_ROWS = 100;

/** Names come from the storage, so nothing in one may become a link, a tag or a table's border. */
const plain = (text: string): string =>
  printable(text).replace(/[\\`*[\]<>|~&@#]|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/)/gi, '\\$&');

const isNotable = ({ status, warnings }: Item): boolean => status !== 'healthy' || warnings.includes('non-finite');

function tableOf(items: Item[]): string[] {
  const rows = items
    .filter(isNotable)
    .map(
      ({ path, status, size, reason }) =>
        `| ${plain(path)} | ${status} | ${size === undefined ? '' : formatBytes(size)} | ${plain(reason)} |`,
    );
  if (rows.length === 0) return [];
  const table = ['| File | Status | Size | Reason |', '| --- | --- | --- | --- |', ...rows.slice(0, MOST_ROWS)];
  return [
    table.join('\n'),
    ...(rows.length > MOST_ROWS ? [`And ${countOf(rows.length - MOST_ROWS, 'more item')}.`] : []),
  ];
}

function groundLines(run: Run, more: string | undefined): string {
  const grounds = groundsOf(run).map(({ subject, basis, why }) => `${subject} is ${basis}. ${why}`);
  return [...notesOf(run), ...grounds, ...(more ? [more] : [])].map((line) => `- ${plain(line)}`).join('\n');
}

/** The report for a colleague: each run's verdict, its problems and its fixes. */
export function asMarkdown({ root, runs, items, fixes, space, time, emptyBecause }: Report): string {
  const itemsIn = groupBy(items, folderOf);
  const fixesIn = groupBy(fixes, ({ folder }) => folder);
  const urgent = runs.toSorted((a, b) => RUN_STATES.indexOf(a.state) - RUN_STATES.indexOf(b.state));
  const runAt = new Map<string, Run>(urgent.map((run) => [run.path, run]));
  const sections = [...new Set([...runAt.keys(), ...itemsIn.keys()])].flatMap((folder) => {
    const [run, own] = [runAt.get(folder), itemsIn.get(folder) ?? []];
    const death = describeDeath(run, own, space);
    return [
      `## ${plain(folder === '.' ? root : folder)}`,
      sentences(run && `**${plain(run.verdict)}**`, run && plain(run.detail), plain(death.brief ?? '')),
      run && groundLines(run, death.more),
      run?.resumeWith &&
        `${resumeLabelOf(run)}: ${plain(run.resumeWith)}${run.lastSound ? '' : ` (it passed the ${run.check} check)`}`,
      run?.ended && `> ${plain(`${run.ended.log}: ${run.ended.line}`)}`,
      ...tableOf(own),
      fixesIn
        .get(folder)
        ?.map(({ summary, recommended }) => `- ${recommended ? 'Recommended' : 'Offered'}: ${plain(summary)}`)
        .join('\n'),
    ];
  });
  const opening = [
    `${MARKDOWN_HEADING} ${plain(root)}`,
    time && `Checked on ${plain(formatTime(time))}.`,
    emptyBecause && plain(emptyBecause),
  ];
  return `${[...opening, ...sections].filter(Boolean).join('\n\n')}\n`;
}
