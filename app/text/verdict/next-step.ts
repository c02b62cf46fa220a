import { posix } from 'node:path';
import type { Fix, Item, Report, Run, Space } from '../../model/report';
import { alarmsOf, awaitsStop } from '../events';
import { shellQuote } from '../printable';
import { describeShortage } from '../space';
import { awaitsQuiet, isFine, mustBeTold } from './grounds';
import { TELL_THE_JOB } from './remarks';

/** The one command to run next, for a report of one run. */

export interface NextStep {
  /** What it is for, as the start of a sentence that the command ends. */
  purpose: string;
  command: string;
}

export interface Target {
  /** As the user typed it. */
  path: string;
  isFile: boolean;
  /** The flags that a suggested command must repeat, quoted for a shell. */
  flags: string;
}

const NO_QUIET = '--quiet-for 0';

export function commandFor(name: string, { path, flags }: Pick<Target, 'path' | 'flags'>, ...more: string[]): string {
  const operand = shellQuote(path.startsWith('-') ? `./${path}` : path);
  return ['ckpt-triage', name, operand, flags, ...more].filter(Boolean).join(' ');
}

/** The flag that a later command needs, to find what this report has found. */
export function depthFlagOf({ check, items }: Pick<Report, 'check' | 'items'>): string {
  if (items.some(({ warnings }) => warnings.includes('non-finite'))) return '--values';
  return check === 'deep' ? '--deep' : '';
}

export function findNextStep(
  { run, items, fixes, space }: { run: Run; items: Item[]; fixes: Fix[]; space?: Space },
  target: Target,
  depth: string,
): NextStep | undefined {
  const fix = (purpose: string, ...more: string[]): NextStep => ({
    purpose,
    command: commandFor('fix', target, depth, ...more),
  });
  const rollBack = fixes.find(({ kind, event }) => kind === 'roll-back' && event === 'diverged');
  if (rollBack) return fix('Stop the job, then go back', '--id', rollBack.id, '--yes');
  if (awaitsStop(run, fixes)) return fix('Stop the job, then see how to go back', NO_QUIET);
  if (alarmsOf(run).length > 0 && fixes.some(({ event }) => event)) return fix('To see your choices');
  if (fixes.some(({ recommended }) => recommended))
    return fix(`To ${isFine(run) ? 'tidy up' : 'mend it'} (can be undone)`, '--yes');
  if (run.loadFailure) return undefined;
  if (items.some(({ status }) => status === 'writing') || awaitsQuiet(run, fixes))
    return { purpose: 'If the job is dead', command: commandFor('scan', target, depth, NO_QUIET) };
  if (describeShortage(run, space) && !target.isFile) {
    const prune = commandFor('prune', target, '--keep-last 2');
    return run.job?.savedLately
      ? { purpose: 'If the job has stopped, see what can go', command: `${prune} ${NO_QUIET}` }
      : { purpose: 'To see what can go', command: prune };
  }
  if (run.salvageable !== undefined) {
    const path = posix.join(target.path, target.isFile ? '..' : '.', run.salvageable);
    return { purpose: 'To see which', command: commandFor('salvage', { ...target, path }) };
  }
  if (fixes.length > 0 && !isFine(run)) return fix('To see your choices');
  return mustBeTold(run, fixes) ? { purpose: TELL_THE_JOB, command: run.resumeWith ?? '' } : undefined;
}
