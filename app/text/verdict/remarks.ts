import { countOf, formatDuration, listOf, sentences, statusClauses } from '../wording';

/** The sentences of a run's verdict. Where one says "it", it follows the sentence that names the resume point. */

export const resumeFrom = (save: string, isGuess: boolean): string =>
  isGuess ? `The save to resume from is probably ${save}.` : `Resume from ${save}.`;
export const STILL_RESUME_POINT = 'No other save is newer.';
export const NO_FULL_STATE = 'No save holds more, so have the job load these weights with a fresh optimizer.';
export const newestIntact = (save: string): string => `The newest intact save is ${save}.`;

export interface Loss {
  count?: number;
  unit: 'step' | 'epoch';
  milliseconds?: number;
}

const amountOf = ({ count, unit, milliseconds }: Loss): string =>
  [count && countOf(count, unit), milliseconds && `about ${formatDuration(milliseconds)}`].filter(Boolean).join(', ');

export const youLose = (loss: Loss): string => amountOf(loss) && `You lose ${amountOf(loss)}.`;
export const goingBackLoses = (loss: Loss): string => amountOf(loss) && `Going back to it loses ${amountOf(loss)}.`;

export const AWAITS_RENAME = 'Its parts are whole, and it loads once a last rename is made.';
export const AWAITS_SALVAGE = 'Its damaged part has been salvaged whole, and it loads once that takes its place.';
export const NEEDS_ITS_NAME = 'No job loads it under that name.';
export const partsNeedNames = (names: string[]): string => `No job loads ${listOf(names, 2)} under that name.`;
export const unseenBy = (framework: string): string =>
  `${framework} passes it over under that name: rename it, or give the job its path.`;
export const ungathered = (how: string): string => `It holds no usable weights: its tensors are ${how}.`;
export const earlierNaN = (earlier: string): string => `It may hold NaN, since ${earlier} does.`;
export const NAN_LOSS = 'Its loss is NaN, so its weights may be too.';
export const WEIGHTS_ONLY = 'It holds only weights, so the optimizer would start afresh.';
export const NO_RANDOM_STATE = 'The resume point lacks its random state, so the run will not repeat exactly.';

export const stillNames = (pointer: string, target = 'the older one'): string => `${pointer} still names ${target}.`;
export const pointsAtDamage = (pointer: string): string => `${pointer} names a damaged save.`;
export const fatalBackup = (name: string): string => `The job's next save may die on ${name}.`;
export const mayLoadInstead = (name: string): string => `A restart may load ${name} instead.`;
export const isTwin = (name: string): string => `${name} is the same save under another name.`;
export const mixedSteps = (names: string[]): string => `${listOf(names, 2)} hold different steps, so they are no save.`;
export const cutRendezvous = (name: string): string => `${name} is a rendezvous file that a killed job left cut.`;
export const staleRendezvous = (name: string): string =>
  `A restart may hang on ${name}, a rendezvous file, if the job that made it is dead.`;
export const moveOut = (names: string[]): string => `Move ${listOf(names, 3)} out of this folder first.`;
export const MOVE_IT_OUT = 'First move the stray file out of this folder.';

const SHORTCOMINGS = {
  zeroed: 'ends in zeros',
  hollow: 'holds no usable weights',
  'no-tensor': 'holds no tensor',
  weights: 'holds only weights',
  partial: 'is not a whole save',
};
export type Shortcoming = keyof typeof SHORTCOMINGS;
export const newerBut = (name: string, shortcoming: Shortcoming): string =>
  `${name} is newer, but ${SHORTCOMINGS[shortcoming]}.`;

export const notNeeded = (damaged: { name: string; status: string }[]): string | undefined =>
  statusClauses(damaged)?.replace(/\.$/, `, but a resume does not need ${damaged.length === 1 ? 'it' : 'them'}.`);

export const writtenLater = (name: string): string =>
  `The job may have started over: ${name} has a lower step, but was written last, and is not whole.`;

export function unsettled(files: { name: string; status: string }[]): string {
  const writing = files.flatMap(({ name, status }) => (status === 'writing' ? name : []));
  const [is, it] = writing.length === 1 ? ['is', 'it'] : ['are', 'them'];
  return sentences(
    writing.length > 0 && `${listOf(writing, 2)} ${is} not finished, and a job may still be writing ${it}.`,
    statusClauses(files.filter(({ status }) => status !== 'writing')),
  );
}

export const badConfig = (fault: string): string => `${fault} Nothing is changed here until that is corrected.`;

export const TELL_THE_JOB = 'No fix is needed, but the job must be told which save to load';

export const FINISHED = 'The training has finished.';
export const finalWeights = (name: string): string =>
  `${name} holds its final weights, and there is nothing to resume.`;

export const NOTHING_INTACT = 'There is no intact checkpoint to resume from.';
export const NOTHING_INTACT_YET = 'No checkpoint is known to be intact yet.';
export const noTensorIn = (names: string[]): string => `There is no tensor in ${listOf(names, 2)}.`;
export const noUsableWeightsIn = (names: string[]): string => `There are no usable weights in ${listOf(names, 2)}.`;
export const onlyWeightsIn = (names: string[]): string => `Only weights are left, in ${listOf(names, 2)}.`;
export const ONLY_OPTIMIZER = 'The folder holds only optimizer state.';
export const FILES_OF_TWO_STEPS = 'The files of its save hold different steps.';
export const MAY_SALVAGE = 'The tensors that are whole can be salvaged.';
