import nodePath from 'node:path';
import { groupBy, sumOf } from '../../model/collections';
import { pathInside, ROOT } from '../../model/files/paths';
import {
  countStatuses,
  isProblem,
  NOTHING_TO_ADD,
  roomOf,
  RUN_STATES,
  STATUSES,
  type Ending,
  type Item,
  type Report,
  type Run,
  type RunState,
  type Status,
  type Warning,
  folderOf,
} from '../../model/report';
import { describeCause } from '../cause';
import { describeCoverage } from '../coverage';
import { doubtAbout } from '../ending';
import { leadsWithEvent } from '../events';
import { type Ground, describeSeries, groundsOf, howToSettle } from '../grounds';
import { printableJson } from '../printable';
import { describeRefusedClasses } from '../refused-classes';
import { describeShortage, QUOTA_UNSEEN, STALE_LISTINGS } from '../space';
import { countOf, formatAge, formatBytes, formatNumber, sentences } from '../wording';
import { stepLines, stylerFor, type Style, type TerminalStyler } from './terminal-style';
import type { ReportStyle } from '../../model/protocol/screen';

const RUN_MARKS: Record<RunState, [string, Style]> = {
  unresumable: ['✕', 'red'],
  attention: ['!', 'yellow'],
  undecided: ['…', 'cyan'],
  ready: ['✓', 'green'],
};

const STATUS_STYLES: Record<Status, Style> = {
  torn: 'red',
  corrupt: 'red',
  missing: 'red',
  unreadable: 'magenta',
  orphaned: 'yellow',
  writing: 'cyan',
  healthy: 'green',
};

/** Healthy runs are full of these, so they earn no row. The verdict names any that matter. */
const QUIET_WARNINGS: Warning[] = ['no-checksum', 'weights-only', 'refused-classes'];

/** Larger pieces would outlive V8's quick collections, and pile up. */
const ITEMS_IN_A_PIECE = 150;
const STATUS_WIDTH = 12;
const MOST_PARTS_SHOWN = 8;

export interface PrintedReport {
  /** The text, a piece at a time, since a large report's is larger than the report. */
  pieces: Iterator<string, void>;
  hasProblems: boolean;
}

/** Runs in the engine's process: a large report takes longer to hand over than to word. */
export function printedReport(report: Report, style: ReportStyle): PrintedReport {
  const pieces = style.json ? jsonPieces(report) : [`${reportLines(report, style).join('\n')}\n`].values();
  return { pieces, hasProblems: report.items.some(({ status }) => isProblem(status)) };
}

/** What `printableJson` gives for the whole report. */
function* jsonPieces(report: Report): Generator<string, void> {
  const [opening, closing] = ['\n  "items": [', '\n  ]'];
  const [before, after] = printableJson({ ...report, items: [] }).split(`${opening}]`);
  yield `${before}${opening}`;
  for (let at = 0; at < report.items.length; at += ITEMS_IN_A_PIECE) {
    const text = printableJson({ items: report.items.slice(at, at + ITEMS_IN_A_PIECE) });
    yield `${at > 0 ? ',' : ''}${text.slice(`{${opening}`.length, -`${closing}\n}`.length)}`;
  }
  yield `${report.items.length > 0 ? closing : ']'}${after}\n`;
}

/** The report for a reader: each run's verdict, then its evidence, with the runs that need attention first. */
function reportLines(report: Report, { path, target, isFile, screen, ...style }: ReportStyle): string[] {
  const [styler, all] = [stylerFor(screen), style.all || isFile];
  if (isFile && report.items.length === 0) return [styler.paint(`${path} is not recognised as a checkpoint.`)];
  const byFolder = groupBy(report.items, folderOf);
  const runs = report.runs.toSorted((a, b) => RUN_STATES.indexOf(a.state) - RUN_STATES.indexOf(b.state));
  const blocks = runs.map((run) => {
    const items = byFolder.get(run.path) ?? [];
    byFolder.delete(run.path);
    return runLines(
      styler,
      report,
      run,
      itemLines(styler, items, run.path, all),
      describeCause(items, report.space, run.ended),
      all,
    );
  });
  for (const [folder, items] of byFolder) {
    const lines = itemLines(styler, items, folder, all);
    if (lines.length > 0) blocks.push([styler.paint(titleOf(report, folder), 'bold'), ...lines]);
  }
  const spaced = blocks.flatMap((lines, index) =>
    lines.length > 1 || blocks[index + 1]?.length !== 1 ? [...lines, ''] : lines,
  );
  return [...spaced, ...summaryLines(styler, report, target)];
}

const titleOf = ({ root }: Report, folder: string): string =>
  folder === ROOT ? nodePath.basename(root) || root : folder;

function runLines(
  { paint, paragraph }: TerminalStyler,
  report: Report,
  run: Run,
  items: string[],
  cause: string | undefined,
  inFull: boolean,
): string[] {
  const [mark, style] = RUN_MARKS[run.state];
  const name = run.name ?? titleOf(report, run.path);
  const title = `${paint(mark, style)} ${paint(name, 'bold')}`;
  const place = run.path !== ROOT && run.path !== name && `in ${run.path}`;
  const shortage = describeShortage(run, report.space);
  if (run.state === 'ready' && items.length === 0 && !run.ended && !shortage && !run.trashWarning && !inFull) {
    const notes = [run.evidence?.resume?.basis === 'guessed' && 'a guess; --all says why', place].filter(Boolean);
    const answer = sentences(run.verdict, run.detail !== NOTHING_TO_ADD && run.detail);
    return [`${title}  ${paint(answer)}${notes.length > 0 ? paint(`  (${notes.join(', ')})`, 'dim') : ''}`];
  }
  const { summary, error } = run.restart;
  const forecast = [...paragraph(summary, 2), ...(error ? paragraph(error, 4, 'dim') : [])];
  const verdict = [...paragraph(run.verdict, 2, 'bold'), ...(run.detail ? paragraph(run.detail, 2) : [])];
  const groundLines = ({ subject, basis, why, settledBy }: Ground): string[] => [
    ...paragraph(sentences(`${subject} is ${basis}.`, why), 2, basis === 'known' ? 'dim' : 'yellow'),
    ...(settledBy ? [`    ${paint(howToSettle(settledBy), 'dim')} ${paint(settledBy)}`] : []),
  ];
  const endingLines = (ended: Ending): string[] => [
    ...paragraph(sentences(ended.summary, doubtAbout(ended)), 2),
    ...paragraph(`${ended.log}: ${ended.line}`, 4, 'dim'),
  ];
  return [
    `${title}  ${paint([run.writer ?? 'framework unknown', place].filter(Boolean).join(', '), 'dim')}`,
    ...(leadsWithEvent(run) ? [...verdict, ...forecast] : [...forecast, ...verdict]),
    ...stepLines({ paint, paragraph }, run.loadFailure?.steps ?? [], 2),
    ...(run.series
      ? ['  The newest of each series:', ...describeSeries(run).flatMap((line) => paragraph(line, 4))]
      : []),
    ...(run.loadFailure ? [] : groundsOf(run).flatMap(groundLines)),
    ...(run.ended ? endingLines(run.ended) : []),
    ...(cause ? paragraph(`Likely cause: ${cause}`, 2) : []),
    ...(shortage ? paragraph(shortage, 2, 'red') : []),
    ...(run.trashWarning ? paragraph(run.trashWarning, 2, 'yellow') : []),
    ...(run.resumeWith && !run.loadFailure
      ? [
          `  ${paint(run.resume === run.latest || run.lastSound ? 'Resume with:' : 'Once fixed, resume with:', 'dim')} ${paint(run.resumeWith)}`,
        ]
      : []),
    ...(items.length > 0 ? ['', ...items] : []),
  ];
}

function itemLines(styler: TerminalStyler, items: Item[], folder: string, all: boolean): string[] {
  const isNotable = ({ status, warnings }: Item): boolean =>
    all || status !== 'healthy' || warnings.some((warning) => !QUIET_WARNINGS.includes(warning));
  const parts = groupBy(
    items.filter((item) => item.partOf !== undefined && isNotable(item)),
    ({ partOf }) => partOf,
  );
  return items
    .filter((item) => item.partOf === undefined && (isNotable(item) || parts.has(item.path)))
    .flatMap((item) => {
      const own = parts.get(item.path) ?? [];
      const shown = all ? own : own.slice(0, MOST_PARTS_SHOWN);
      return [
        ...oneItem(styler, item, folder, 2),
        ...shown.flatMap((part) => oneItem(styler, part, item.path, 4)),
        ...(shown.length < own.length
          ? [styler.paint(`    and ${formatNumber(own.length - shown.length)} more; --all lists them`, 'dim')]
          : []),
      ];
    });
}

function oneItem(
  { paint, paragraph }: TerminalStyler,
  { path, status, size, modified, verified, reason, refusedClasses }: Item,
  folder: string,
  indent: number,
): string[] {
  const name = pathInside(folder, path);
  const facts = [
    size !== undefined && formatBytes(size),
    modified && formatAge(modified, Date.now()),
    verified && `read through ${formatAge(verified, Date.now())}`,
  ]
    .filter(Boolean)
    .join(', ');
  return [
    `${' '.repeat(indent)}${paint(status.padEnd(STATUS_WIDTH), STATUS_STYLES[status])}${paint(name)}${facts && paint(`  ${facts}`, 'dim')}`,
    ...paragraph(sentences(reason, refusedClasses && describeRefusedClasses(refusedClasses)), indent + STATUS_WIDTH),
  ];
}

function summaryLines(
  { paint }: TerminalStyler,
  { items, fixes, runs, check, root, space, storage, emptyBecause }: Report,
  target: string,
): string[] {
  const caveats = storage?.freshListings === false ? [STALE_LISTINGS] : [];
  if (items.length === 0) return [paint(sentences(`No checkpoints were found in ${root}.`, emptyBecause)), ...caveats];
  const counts = countStatuses(items);
  const tally = STATUSES.flatMap((status) =>
    counts.has(status) ? `${formatNumber(counts.get(status) ?? 0)} ${status}` : [],
  );
  const lines = [`${countOf(runs.length, 'run')}: ${tally.join(', ')}. ${describeCoverage({ check, items })}`];
  if (space && items.some(({ status }) => isProblem(status))) {
    lines.push(
      `The disk has ${formatBytes(space.freeBytes)} free${space.freeInodes === undefined ? '' : ` and ${countOf(space.freeInodes, 'inode')}`}. ${QUOTA_UNSEEN}`,
    );
  }
  const recommended = fixes.filter((fix) => fix.recommended);
  const command = fixCommand(target, { check, items });
  if (recommended.length > 0) {
    const moved = formatBytes(sumOf(recommended, roomOf));
    lines.push(
      `${countOf(recommended.length, 'fix', 'fixes')} recommended, moving ${moved} to the trash. To see: ${command}`,
    );
  } else if (fixes.length > 0)
    lines.push(`${countOf(fixes.length, 'fix', 'fixes')} offered, for you to decide. To see: ${command}`);
  if (counts.has('writing')) lines.push('If the job is dead, --quiet-for 0 judges what is still "writing" at once.');
  if (items.some(({ onTape }) => onTape))
    lines.push('--recall also reads what is on tape. Give it a --timeout long enough for a recall.');
  return [...lines, ...caveats].map((line) => paint(line));
}

/** The command that lists the fixes of this report. It needs the same depth of check to find them again. */
export function fixCommand(target: string, { check, items }: Pick<Report, 'check' | 'items'>): string {
  const hasNaN = items.some(({ warnings }) => warnings.includes('non-finite'));
  const depth = hasNaN ? ' --values' : check === 'deep' ? ' --deep' : '';
  return `ckpt-triage fix ${target}${depth}`;
}
