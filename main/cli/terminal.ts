import { styleText } from 'node:util';
import { printable } from '../../app/text/printable';

export type Style = Extract<Parameters<typeof styleText>[0], string>;

const hasColour = process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';

/** Text from anywhere, made safe for a terminal and then styled. */
export function paint(text: string, style?: Style): string {
  return style && hasColour ? styleText(style, printable(text)) : printable(text);
}

/** Lines that have been through `paint`. */
export function print(lines: string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
}

export function warn(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** Breaks a sentence at the terminal's width. A pipe gets it whole, for `grep`. */
export function paragraph(text: string, indent: number, style?: Style): string[] {
  const width = process.stdout.isTTY ? Math.max(30, Math.min(process.stdout.columns, 120) - indent) : Infinity;
  const lines: string[] = [];
  for (const word of text.split(' ')) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines.map((line) => ' '.repeat(indent) + paint(line, style));
}

/** One line on standard error that rewrites itself, if that is a terminal. */
export function showProgress(text: string | undefined): void {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === 'dumb') return;
  stderr.write(`\r\x1b[K${printable(text ?? '').slice(0, (stderr.columns || 80) - 1)}`);
}
