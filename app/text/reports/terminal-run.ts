import type { Fix, Item, Run, RunState, Space } from '../../model/report';
import { describeShortage } from '../space';
import { describeDeath } from '../verdict/cause';
import {
  answerOf,
  doubtsOf,
  groundsOf,
  howToSettle,
  isFine,
  notesOf,
  questionOf,
  resumeLabelOf,
} from '../verdict/grounds';
import { sentences } from '../wording';
import { briefItemLines, itemLines } from './terminal-items';
import { stepLines, type Style, type TerminalStyler } from './terminal-style';

/** One run's verdict in the terminal. */

const RUN_MARKS: Record<RunState, [string, Style]> = {
  unresumable: ['✕', 'red'],
  attention: ['!', 'yellow'],
  undecided: ['…', 'cyan'],
  ready: ['✓', 'green'],
};

export interface ShownRun {
  run: Run;
  name: string;
  /** Where it lies, if its name does not say. */
  place?: string;
  items: Item[];
  fixes: Fix[];
  space?: Space;
}

export interface Detail {
  /** The grounds too, and every damaged file with its reason. */
  why: boolean;
  /** The healthy files too. */
  all: boolean;
  /** It is the report's only run. Among others, one that needs nothing is a row. */
  isAlone: boolean;
}

function groundLines({ paint, paragraph }: TerminalStyler, run: Run, more: string | undefined): string[] {
  const asked = new Set(doubtsOf(run).map(({ settledBy }) => settledBy));
  const { restart, ended, resumeWith, loadFailure } = run;
  return [
    ...notesOf(run).flatMap((note) => paragraph(note, 2)),
    ...(restart.error ? paragraph(`The loader will say: ${restart.error}`, 2) : []),
    ...groundsOf(run).flatMap(({ subject, basis, why, settledBy }) => [
      ...paragraph(`${subject} is ${basis}. ${why}`, 2, basis === 'known' ? undefined : 'yellow'),
      ...(settledBy && !asked.has(settledBy) ? [paint(`    ${questionOf(settledBy)} ${howToSettle(settledBy)}`)] : []),
    ]),
    ...(ended ? paragraph(`${ended.log}: ${ended.line}`, 2, 'dim') : []),
    ...(more ? paragraph(more, 2) : []),
    ...(resumeWith && !loadFailure ? [paint(`  ${resumeLabelOf(run)}: ${resumeWith}`)] : []),
  ];
}

/** `next` are the lines that say what to do. */
export function runLines(styler: TerminalStyler, shown: ShownRun, detail: Detail, next: string[] = []): string[] {
  const { paint, paragraph } = styler;
  const { run, name, place, items, space } = shown;
  const [mark, style] = RUN_MARKS[run.state];
  const title = `${paint(mark, style)} ${paint(name, 'bold')}`;
  const death = describeDeath(run, items, space);
  const shortage = describeShortage(run, space);
  const rest = [
    ...(death.brief ? paragraph(death.brief, 2) : []),
    ...(shortage ? paragraph(shortage, 2, 'red') : []),
    ...(run.trashWarning ? paragraph(run.trashWarning, 2, 'yellow') : []),
    ...stepLines(styler, run.loadFailure?.steps.slice(0, detail.why ? undefined : 1) ?? [], 2),
    ...(detail.why ? [] : briefItemLines(styler, items, run)),
    ...next,
    ...(isFine(run) && !detail.isAlone && !detail.why ? [] : doubtsOf(run)).flatMap(({ text, settledBy }, index, all) =>
      // The line is never wrapped, so that it can be copied.
      [
        ...paragraph(text, 2, 'yellow'),
        ...(settledBy ? [paint(`    ${howToSettle(settledBy, index === 0 || !all[0]?.settledBy)}`)] : []),
      ],
    ),
  ];
  if (isFine(run) && rest.length === 0 && !detail.why)
    return [`${title}  ${paint(answerOf(run))}${place ? paint(`  (${place})`, 'dim') : ''}`];

  const about = [run.framework, place].filter(Boolean).join(', ');
  const files = detail.why ? itemLines(styler, items, run.path, detail.all) : [];
  return [
    sentences(title, about && ` ${paint(about, 'dim')}`),
    ...paragraph(run.verdict, 2, 'bold'),
    ...(run.detail ? paragraph(run.detail, 2) : []),
    ...rest,
    ...(detail.why ? ['', ...groundLines(styler, run, death.more)] : []),
    ...(files.length > 0 ? ['', ...files] : []),
  ];
}
