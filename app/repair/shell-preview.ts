import { TRASH_FOLDER } from '../layouts/names';
import { printable, shellQuote } from '../text/printable';
import type { PlannedFix } from '../triage/plan/planner';

/** The fixes as shell commands, for someone who would rather run them by hand. They keep no journal. */
export function asShellScript(
  fixes: PlannedFix[],
  locate: (folder: string, name: string) => string,
  holderOf: (folder: string) => string,
): string {
  const lines = ['set -eC'];
  const made = new Set<string>();
  let slot = 0;
  for (const { folder, summary, steps } of fixes) {
    const word = (name: string): string => shellQuote(locate(folder, name));
    lines.push('', `# ${printable(summary)}`);
    if (!made.has(folder) && steps.some(({ does }) => does === 'trash')) {
      made.clear();
      made.add(folder);
      const trash = locate(holderOf(folder), TRASH_FOLDER);
      lines.push(`mkdir -p ${shellQuote(trash)}`, `trash=$(mktemp -d ${shellQuote(`${trash}/by-hand-XXXXXX`)})`);
    }
    for (const step of steps) {
      if (step.does === 'trash')
        lines.push(
          `mv -n ${word(step.name)} "$trash"/${shellQuote(`${++slot}-${step.name.replaceAll('/', '_').slice(-60)}.trashed`)}`,
        );
      else if (step.does === 'rename') lines.push(`mv -n ${word(step.name)} ${word(step.to)}`);
      else if (step.does === 'copy')
        lines.push(
          `cp ${word(step.name)} ${word(`${step.to}.tmp`)}`,
          `mv -n ${word(`${step.to}.tmp`)} ${word(step.to)}`,
        );
      else if (step.does === 'link') lines.push(`ln -s -- ${shellQuote(step.target)} ${word(step.to)}`);
      else lines.push(`printf %s ${shellQuote(step.text)} > ${word(step.to)}`);
    }
  }
  return `${lines.join('\n')}\n`;
}
