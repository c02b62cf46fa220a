import { styleText } from 'node:util';
import type { Screen } from '../../model/protocol/screen';
import type { Step } from '../../model/report';
import { printable } from '../printable';

export type Style = Extract<Parameters<typeof styleText>[0], string>;

export interface TerminalStyler {
  /** Text from anywhere, made safe for a terminal and then styled. */
  paint: (text: string, style?: Style) => string;
  /** Breaks a sentence at the terminal's width. A pipe gets it whole, for `grep`. */
  paragraph: (text: string, indent: number, style?: Style) => string[];
}

/** Code is never wrapped, so that it can be copied. */
export const stepLines = ({ paint, paragraph }: TerminalStyler, steps: Step[], indent: number): string[] =>
  steps.flatMap(({ says, code }) => [
    ...paragraph(says, indent),
    ...code.split('\n').map((line) => ' '.repeat(indent + 2) + paint(line, 'cyan')),
  ]);

export function stylerFor({ colour, columns }: Screen): TerminalStyler {
  // The stream that it would look at may be another process's.
  const paint: TerminalStyler['paint'] = (text, style) =>
    style && colour ? styleText(style, printable(text), { validateStream: false }) : printable(text);
  const wrap = (text: string, width: number): string[] => {
    const lines: string[] = [];
    for (const word of text.split(' ')) {
      const last = lines.at(-1);
      if (last !== undefined && last.length + word.length < width) lines[lines.length - 1] = `${last} ${word}`;
      else lines.push(word);
    }
    return lines;
  };
  return {
    paint,
    paragraph(text, indent, style) {
      const lines = columns === undefined ? [text] : wrap(text, Math.max(30, Math.min(columns, 120) - indent));
      return lines.map((line) => ' '.repeat(indent) + paint(line, style));
    },
  };
}
