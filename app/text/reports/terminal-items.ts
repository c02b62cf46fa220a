import { groupBy } from '../../model/collections';
import { pathInside } from '../../model/files/paths';
import { type Item, type Run, type Status, type Warning } from '../../model/report';
import { describeRefusedClasses } from '../refused-classes';
import { answerOf } from '../verdict/grounds';
import { formatAge, formatBytes, formatNumber, mentions, sentences } from '../wording';
import type { Style, TerminalStyler } from './terminal-style';

/** A folder's files in the terminal. */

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

const STATUS_WIDTH = 12;
const MOST_PARTS_SHOWN = 8;
const MOST_SHOWN_BRIEFLY = 5;

const isNotable = ({ status, warnings }: Item): boolean =>
  status !== 'healthy' || warnings.some((warning) => !QUIET_WARNINGS.includes(warning));

/** With `all`, the healthy ones too. */
export function itemLines(styler: TerminalStyler, items: Item[], folder: string, all: boolean): string[] {
  const shown = all ? items : items.filter(isNotable);
  const parts = groupBy(shown, ({ partOf }) => partOf);
  return items
    .filter((item) => item.partOf === undefined && (all || isNotable(item) || parts.has(item.path)))
    .flatMap((item) => {
      const own = parts.get(item.path) ?? [];
      const listed = all ? own : own.slice(0, MOST_PARTS_SHOWN);
      return [
        ...oneItem(styler, item, folder, 2),
        ...listed.flatMap((part) => oneItem(styler, part, item.path, 4)),
        ...moreLine(styler, own.length - listed.length, '--all'),
      ];
    });
}

/**
 * The rows that go with a short verdict: what it has not named, without the reasons. A file that could not be checked
 * keeps its reason, as does a healthy one with a warning, since the status alone would say nothing.
 */
export function briefItemLines(styler: TerminalStyler, items: Item[], run: Run): string[] {
  const [verdict, folder] = [answerOf(run), run.path];
  const needsReason = ({ status }: Item): boolean => status === 'unreadable' || status === 'healthy';
  const isLeft = ({ status, path, partOf, kind, reason }: Item): boolean => {
    if (status === 'unreadable') return partOf === undefined && !verdict.includes(reason);
    if (status === 'healthy' && run.state !== 'ready') return false;
    // A part is damaged with its save, and a pointer with the save that it names.
    if (status !== 'orphaned' && (partOf !== undefined || kind === 'pointer')) return false;
    return status === 'healthy' || !mentions(verdict, pathInside(folder, path));
  };
  const left = items.filter(isNotable).filter(isLeft);
  const listed = left.slice(0, MOST_SHOWN_BRIEFLY);
  return [
    ...listed.flatMap((item) =>
      oneItem(styler, { ...item, modified: undefined, verified: undefined }, folder, 2).slice(
        0,
        needsReason(item) ? undefined : 1,
      ),
    ),
    ...moreLine(styler, left.length - listed.length, '--why'),
  ];
}

const moreLine = ({ paint }: TerminalStyler, count: number, flag: string): string[] =>
  count > 0 ? [paint(`    and ${formatNumber(count)} more; ${flag} lists them`, 'dim')] : [];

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
