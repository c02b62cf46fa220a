import nodePath from 'node:path';
import { printable } from '../../app/text/printable';
import { listOf } from '../../app/text/wording';
import type { ReadOptions } from '../window-options';
import { print, SCREEN, warn } from './terminal';
import { check, withFolder, type OpenFolder } from './with-folder';

export interface ScanOptions extends ReadOptions {
  deep?: boolean;
  values?: boolean;
  json?: boolean;
  all?: boolean;
  slurm?: number;
  sbatch?: string[];
  parts?: string;
}

export function scan(path: string, options: ScanOptions): Promise<number> {
  return withFolder(path, options, async (opened) => {
    await check(opened.engine, options);
    return printReport(opened, path, options);
  });
}

/** Returns the exit status. */
export async function printReport(
  { engine, file }: OpenFolder,
  path: string,
  { json = false, all = false }: Pick<ScanOptions, 'json' | 'all'>,
): Promise<number> {
  const style = { path, json, all, isFile: file !== undefined, screen: SCREEN };
  const { text, hasProblems } = await engine.call('printedReport', style);
  print([text]);
  return hasProblems ? 1 : 0;
}

export function latest(path: string, options: ScanOptions): Promise<number> {
  return withFolder(path, { ...options, newestOnly: true }, async ({ engine, file }) => {
    await engine.call('rescan');
    const answer = await engine.call('latest', { deep: options.deep === true });
    if ('passedOver' in answer) for (const one of answer.passedOver) warn(`Passed over ${one.path}: ${one.why}.`);
    switch (answer.found) {
      case 'one': {
        // Through the path as given: its real one may not exist on the node that runs the job.
        const found = nodePath.resolve(file === undefined ? path : nodePath.dirname(path), answer.path);
        print([process.stdout.isTTY ? printable(found) : found]);
        return 0;
      }
      case 'none-loadable':
        warn(`There are checkpoints in ${path}, but none that a job can load as it stands.`);
        return 3;
      case 'nothing':
        warn(`There are no checkpoints in ${path}.`);
        return 4;
      case 'several':
        warn(`Several runs have a checkpoint: ${listOf(answer.paths, 5)}. Give one run's folder.`);
        return 2;
      case 'interrupted':
        warn(`A fix was interrupted in ${listOf(answer.paths, 5)}. Run "fix --yes" or "undo" first.`);
        return 2;
      case 'unreadable':
        warn(`${listOf(answer.paths, 5)} could not be checked and may be newer. "ckpt-triage scan" says why.`);
        return 2;
    }
  });
}
