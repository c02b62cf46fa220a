import { CONFIG_FILE, HIGHEST } from '../../model/run-config';

/** Why a save is the resume point, and why a restart is expected to load what it is. */

export const HIGHEST_INTACT = 'No intact save has a higher step.';
export const ONLY_INTACT = 'It is the only intact save.';
export const REWRITTEN_NAME = 'It has the name that the job writes at every save.';
export const WRITTEN_LAST = 'No save says its step, and this one was written last.';

export const mayBePart = (name: string, status: string): string =>
  `${name} is ${status}, and has the same number, so it may be a part of this save.`;
export const ONLY_NAMED_SO = "Only its name says that it is a checkpoint: its tensors are not named like a model's.";

export function declaredToLoad(loads: string, isPattern: boolean): string {
  const what = loads === HIGHEST ? 'the highest step' : isPattern ? `the highest step of ${loads}` : loads;
  return `${CONFIG_FILE} says that a restart loads ${what}.`;
}

export const frameworkPicks = (framework: string): string => `That is how ${framework} picks its checkpoint.`;
export const hasPointer = (name: string): string => `The run has a pointer, ${name}.`;
export const pointsAtWeights = (name: string): string =>
  `${name} names weights alone, so it may not be what a restart reads.`;

/** Without a name, the habit is to take the highest step. */
export const mostScriptsLoad = (name: string | undefined, isFrameworkKnown: boolean): string =>
  `${isFrameworkKnown ? "The job's own script chooses" : 'The framework is unknown'}, and most scripts load ${name ? `a name such as ${name}` : 'the highest step'}.`;
