import { printable } from '../../app/text/printable';
import { stylerFor } from '../../app/text/reports/terminal-style';
import type { Screen } from '../../app/model/protocol/screen';

const { isTTY, columns } = process.stdout;

export const SCREEN: Screen = isTTY
  ? { colour: !process.env.NO_COLOR && process.env.TERM !== 'dumb', columns }
  : { colour: false };

export const { paint, paragraph } = stylerFor(SCREEN);

/** Lines that have been through `paint`. */
export function print(lines: string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
}

/** Resolves once the text has been taken, or cannot be. */
export function write(text: string): Promise<unknown> {
  return new Promise((resolve) => process.stdout.write(text, resolve));
}

/** Columns as wide as their longest cells. An empty cell gets a dash, so that no column seems to be missing. */
export function table(headings: string[], rows: string[][]): string[] {
  const all = [headings, ...rows].map((cells, row) => cells.map((cell) => printable(cell) || (row > 0 ? '-' : '')));
  const widths = headings.map((_, column) =>
    all.reduce((most, cells) => Math.max(most, cells[column]?.length ?? 0), 0),
  );
  const lines = all.map((cells) =>
    cells
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
  return lines.map((line, index) => (index === 0 ? paint(line, 'dim') : line));
}

export function warn(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** One line on standard error that rewrites itself, if that is a terminal. */
export function showProgress(text: string | undefined): void {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === 'dumb') return;
  stderr.write(`\r\x1b[K${printable(text ?? '').slice(0, (stderr.columns || 80) - 1)}`);
}

/** Resolves once all that was printed has left the process. */
export async function flushOutput(): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) await new Promise((resolve) => stream.write('', resolve));
}

/** What to do about a refusal that is due to the mount. */
export const HOW_TO_TRUST =
  'To go ahead here, make sure that no job is writing to the folder, mount it afresh, and add --trust-mount.';
