import type { ReadOptions } from '../../window-options';
import { sameFolder } from '../same-folder';
import { SCREEN, write } from '../terminal';
import { check, withFolder, type OpenFolder } from '../with-folder';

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
  return withFolder(path, { ...options, quickOnly: !options.deep && !options.values }, async (opened) => {
    await check(opened.engine, options);
    return printReport(opened, path, options);
  });
}

/** Returns the exit status. */
export async function printReport({ engine, file }: OpenFolder, path: string, options: ScanOptions): Promise<number> {
  const { json = false, all = false } = options;
  const style = { path, target: sameFolder(path, options), json, all, isFile: file !== undefined, screen: SCREEN };
  const { hasProblems } = await engine.call('printedReport', style);
  // The engine words the next piece while this one is written.
  for (let next = engine.call('printedPiece'), piece; (piece = await next) !== null;) {
    next = engine.call('printedPiece');
    next.catch(() => undefined);
    await write(piece);
  }
  return hasProblems ? 1 : 0;
}
