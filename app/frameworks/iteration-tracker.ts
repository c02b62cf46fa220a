import type { Framework } from '../layout/framework';
import type { PointerDialect } from '../model/artifact';

export const TRACKER = 'latest_checkpointed_iteration.txt';

const NUMBER = /^\+?\d+$/;
/** Megatron's `iter_0000100`, Megatron-DeepSpeed's `global_step100` and verl's `global_step_100`. */
const FOLDER = /^(iter_|global_step_?)(\d+)$/;

const withoutPadding = (digits: string): string => digits.replace(/^\+?0*(?=\d)/, '');

/** The folder of a step. If it is not there, the name that it would have. */
export function folderOfStep(digits: string, siblings: readonly string[]): string {
  const step = withoutPadding(digits);
  const folders = siblings.map((name) => FOLDER.exec(name)).filter((match) => match !== null);
  const own = folders.find(([, , number = '']) => withoutPadding(number) === step);
  const prefix = folders[0]?.[1] ?? 'iter_';
  return own?.[0] ?? prefix + step.padStart(prefix === 'iter_' ? 7 : 0, '0');
}

/** A bare number, or `release`. */
const tracker: PointerDialect = {
  read: (text, siblings) => (NUMBER.test(text) ? folderOfStep(text, siblings) : text),
  flaw: (text) => (NUMBER.test(text) || text === 'release' ? undefined : 'the loader accepts only a bare number'),
  canName: (name) => FOLDER.test(name) || name === 'release',
  spell: (name) => withoutPadding(FOLDER.exec(name)?.[2] ?? name),
};

/** The pointer that Megatron-LM, its relatives and verl share. Each names its folders in its own way. */
export const iterationTracker: Framework = {
  pointer: (name) => (name === TRACKER ? tracker : undefined),
};
