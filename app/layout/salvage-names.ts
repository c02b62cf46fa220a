import type { FormatRegistry } from '../formats/registry';
import { isNumbered, parseName } from '../names/name';

/** Neither ending is one that a job's pattern for checkpoints matches. */
export const salvageNameOf = (name: string, isPartial: boolean): string =>
  `${name}.${isPartial ? 'partial-salvage' : 'salvaged'}`;

/** The name of the file that a partial salvage was taken from. Any other name stays as it is. */
export const sourceOfSalvage = (name: string): string => name.replace(/\.partial-salvage$/, '');

/** Whether a job that looks for a checkpoint might take this name. */
export function mightBePickedUp(name: string, formats: FormatRegistry): boolean {
  const parsed = parseName(name);
  const looksLikeOne = isNumbered(parsed) || parsed.standing !== undefined || parsed.hasCheckpointStem;
  return (
    formats.claimOf(name) !== undefined &&
    looksLikeOne &&
    !/salvage|partial|recover|rescue/i.test(name.replace(/^(last|latest).*/i, ''))
  );
}
