import nodePath from 'node:path';
import { groupBy, sumOf } from '../../model/collections';
import { ROOT } from '../../model/files/paths';
import { countStatuses, isProblem, roomOf, RUN_STATES, STATUSES, type Report, folderOf } from '../../model/report';
import { describeCoverage } from '../coverage';
import { printableJson } from '../printable';
import { QUOTA_UNSEEN, STALE_LISTINGS } from '../space';
import { commandFor, depthFlagOf, findNextStep } from '../verdict/next-step';
import { countOf, formatBytes, formatNumber, sentences } from '../wording';
import { itemLines } from './terminal-items';
import { runLines, type Detail } from './terminal-run';
import { stylerFor } from './terminal-style';
import type { ReportStyle } from '../../model/protocol/screen';

/** Larger pieces would outlive V8's quick collections, and pile up. */
const ITEMS_IN_A_PIECE = 150;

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

/** The report for a reader: each run's verdict, with the runs that need attention first. */
function reportLines(report: Report, style: ReportStyle): string[] {
  const styler = stylerFor(style.screen);
  const { paint } = styler;
  const all = style.all || style.isFile;
  if (style.isFile && report.items.length === 0) return [paint(`${style.path} is not recognised as a checkpoint.`)];
  const [itemsIn, fixesIn] = [groupBy(report.items, folderOf), groupBy(report.fixes, ({ folder }) => folder)];
  const isAlone = report.runs.length === 1 && report.fixes.every(({ folder }) => folder === report.runs[0]?.path);
  const detail = { all, why: style.why || all, isAlone };
  const runs = report.runs.toSorted((a, b) => RUN_STATES.indexOf(a.state) - RUN_STATES.indexOf(b.state));
  const blocks = runs.map((run) => {
    const name = run.name ?? titleOf(report, run.path);
    const place = run.path === ROOT || run.path === name ? undefined : `in ${run.path}`;
    const [items = [], fixes = []] = [itemsIn.get(run.path), fixesIn.get(run.path)];
    itemsIn.delete(run.path);
    const shown = { run, name, place, items, fixes, space: report.space };
    const next = isAlone ? findNextStep(shown, style, depthFlagOf(report)) : undefined;
    return runLines(styler, shown, detail, next && [`  ${paint(`${next.purpose}:`)} ${paint(next.command, 'cyan')}`]);
  });
  for (const [folder, items] of itemsIn) {
    const lines = itemLines(styler, items, folder, all);
    if (lines.length > 0) blocks.push([paint(titleOf(report, folder), 'bold'), ...lines]);
  }
  const spaced = blocks.flatMap((lines, index) =>
    lines.length > 1 || blocks[index + 1]?.length !== 1 ? [...lines, ''] : lines,
  );
  return [...spaced, ...summaryLines(report, style, detail).map((line) => paint(line))];
}

const titleOf = ({ root }: Report, folder: string): string =>
  folder === ROOT ? nodePath.basename(root) || root : folder;

function summaryLines(report: Report, target: ReportStyle, { why, isAlone }: Detail): string[] {
  const { items, fixes, runs, root, space, storage, emptyBecause } = report;
  const caveats = storage?.freshListings === false ? [STALE_LISTINGS] : [];
  if (items.length === 0) return [sentences(`No checkpoints were found in ${root}.`, emptyBecause), ...caveats];
  const counts = countStatuses(items);
  const tally = STATUSES.flatMap((status) =>
    counts.has(status) ? `${formatNumber(counts.get(status) ?? 0)} ${status}` : [],
  ).join(', ');
  const recommended = fixes.filter((fix) => fix.recommended);
  const command = commandFor('fix', target, depthFlagOf(report));
  const toApply =
    recommended.length > 0
      ? `${countOf(recommended.length, 'fix', 'fixes')} recommended, moving ${formatBytes(sumOf(recommended, roomOf))} to the trash.`
      : `${countOf(fixes.length, 'fix', 'fixes')} offered, for you to decide.`;
  const inodes = space?.freeInodes === undefined ? '' : ` and ${countOf(space.freeInodes, 'inode')}`;
  return [
    sentences(
      `${isAlone ? '' : `${countOf(runs.length, 'run')}: `}${tally}.`,
      describeCoverage(report, target.values),
      !why && runs.some(({ state }) => state !== 'ready') && '--why says more.',
    ),
    why && space && `The disk has ${formatBytes(space.freeBytes)} free${inodes}. ${QUOTA_UNSEEN}`,
    !isAlone && fixes.length > 0 && `${toApply} To see: ${command}`,
    !isAlone && counts.has('writing') && 'If the job is dead, --quiet-for 0 judges what is still "writing" at once.',
    items.some(({ onTape }) => onTape) &&
      '--recall also reads what is on tape. Give it a --timeout long enough for a recall.',
    ...caveats,
  ].filter((line) => typeof line === 'string');
}
