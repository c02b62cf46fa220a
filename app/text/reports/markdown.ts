import { groupBy } from '../../model/collections';
import { folderOf, RUN_STATES, type Item, type Report, type Run } from '../../model/report';
import { describeCause } from '../cause';
import { doubtAbout } from '../ending';
import { leadsWithEvent } from '../events';
import { groundsOf } from '../grounds';
import { printable } from '../printable';
import { countOf, formatBytes, formatTime, sentences } from '../wording';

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

function verdictOf(run: Run): string {
  const [forecast, verdict] = [plain(run.restart.summary), sentences(`**${plain(run.verdict)}**`, plain(run.detail))];
  return leadsWithEvent(run) ? `${verdict} ${forecast}` : `${forecast} ${verdict}`;
}

/** The report for a colleague: each run's verdict, its problems and its fixes. */
export function asMarkdown({ root, runs, items, fixes, space, time, emptyBecause }: Report): string {
  const itemsIn = groupBy(items, folderOf);
  const fixesIn = groupBy(fixes, ({ folder }) => folder);
  const urgent = runs.toSorted((a, b) => RUN_STATES.indexOf(a.state) - RUN_STATES.indexOf(b.state));
  const runAt = new Map<string, Run>(urgent.map((run) => [run.path, run]));
  const sections = [...new Set([...runAt.keys(), ...itemsIn.keys()])].flatMap((folder) => {
    const [run, own] = [runAt.get(folder), itemsIn.get(folder) ?? []];
    const cause = describeCause(own, space, run?.ended);
    return [
      `## ${plain(folder === '.' ? root : folder)}`,
      run && verdictOf(run),
      run &&
        groundsOf(run)
          .map(({ subject, basis, why }) => `- ${plain(sentences(`${subject} is ${basis}.`, why))}`)
          .join('\n'),
      run?.resumeWith &&
        `Resume with: ${plain(run.resumeWith)}${run.lastSound ? '' : ` (it passed the ${run.check} check)`}`,
      run?.ended && plain(sentences(run.ended.summary, doubtAbout(run.ended))),
      run?.ended && `> ${plain(`${run.ended.log}: ${run.ended.line}`)}`,
      cause && `Likely cause: ${cause}`,
      ...tableOf(own),
      fixesIn
        .get(folder)
        ?.map(({ summary, recommended }) => `- ${recommended ? 'Recommended' : 'Offered'}: ${plain(summary)}`)
        .join('\n'),
    ];
  });
  const opening = [
    `# Checkpoints in ${plain(root)}`,
    time && `Checked on ${plain(formatTime(time))}.`,
    emptyBecause && plain(emptyBecause),
  ];
  return `${[...opening, ...sections].filter(Boolean).join('\n\n')}\n`;
}
