import type { Options } from '../program';
import { sameFolder } from '../same-folder';
import { SCREEN, write } from '../terminal';
import { check, withFolder, type OpenFolder } from '../with-folder';

const PIECES_AHEAD = 8;

export function scan(path: string, options: Options<'scan'>): Promise<number> {
  return withFolder(path, { ...options, quickOnly: !options.deep && !options.values }, async (opened) => {
    await check(opened.engine, options);
    return printReport(opened, path, options);
  });
}

/** Returns the exit status. */
export async function printReport(
  { engine, file }: OpenFolder,
  path: string,
  options: Options<'merge'> & { values?: boolean },
): Promise<number> {
  const { json = false, all = false, why = false, values = false } = options;
  const style = { ...sameFolder(path, options), json, all, why, values, isFile: file !== undefined, screen: SCREEN };
  const { hasProblems } = await engine.call('printedReport', style);
  // The engine words the next pieces while this one is written, which also hides the round trips to another host.
  const ask = (): Promise<string | null> => {
    const piece = engine.call('printedPiece');
    piece.catch(() => undefined);
    return piece;
  };
  const asked = Array.from({ length: PIECES_AHEAD }, ask);
  for (let piece; (piece = await asked.shift());) {
    asked.push(ask());
    await write(piece);
  }
  return hasProblems ? 1 : 0;
}
