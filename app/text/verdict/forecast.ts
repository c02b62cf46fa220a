import type { Status } from '../../model/report';

/** What a restart would do. Each phrase follows "A restart will". */

export const forecast = (does: string, isGuess: boolean): string =>
  `A restart will ${isGuess ? 'probably ' : ''}${does}.`;

export const load = (save: string): string => `load ${save}`;
export const lookFor = (name: string): string => `look for ${name}`;
export const missNewer = (save: string): string => `load ${save}, and miss a newer save`;

export const crash = (tries: string, fault: string): string => `${tries} and crash: ${fault}`;
export const trainOnDamage = (save: string, fault: string): string =>
  `load ${save} and silently train on damaged values: ${fault}`;
export const loseOptimizer = (save: string, fault: string): string =>
  `load ${save} and silently lose the optimizer: ${fault}`;
export const loadWeightsOnly = (save: string): string => `load ${save} with a fresh optimizer: ${FAULTS.weightsOnly}`;
export const mixSteps = (save: string): string => `load ${save} and silently mix the files of two steps`;
export const loadZeros = (save: string): string =>
  `load ${save}, whose zeros may stand for data that was never written`;
export const refuseFinished = (save: string): string => `refuse ${save}: the training has finished`;

export const GO_ON_DIVERGED = 'go on from weights that have diverged';
export const loadDiverged = (save: string): string => `load ${save} and ${GO_ON_DIVERGED}`;
export const loadNaN = (save: string): string => `load ${save} and go on from values that are NaN`;

export const hangOn = (file: string): string => `hang on ${file}, a rendezvous file that a killed job left cut`;
export const crashOnSideFile = (file: string, status?: Status): string =>
  `crash on ${file}, which ${status ? `is ${status}` : 'it takes for a checkpoint'}`;

export const CRASH_ON_NOTHING = 'find nothing to load, and crash';
export const missDeclared = (name: string): string => `find no ${name}, and either crash or start from step 0`;
export const startOver = (pointer?: string): string =>
  `find ${pointer ? `no ${pointer}` : 'nothing to load'}, and silently start from step 0`;
export const startOverThrough = (pointer: string): string =>
  `find nothing through ${pointer}, and silently start from step 0`;

export const read = (pointer: string): string => `read ${pointer}`;
export const pick = (save: string): string => `pick ${save}`;
export const meetUnsettled = (tries: string, isWriting: boolean): string =>
  `${tries}, which ${isWriting ? 'is still being written' : 'could not be checked'}`;
export const pickUnfamiliar = (save: string): string => `pick ${save}, whose layout this tool does not know`;
export const followElsewhere = (pointer: string, target: string): string =>
  `follow ${pointer} to ${target}, which is not one of this run's checkpoints`;

/** Why a load goes wrong. */
export const FAULTS = {
  noTensor: 'it holds no tensor',
  emptyTensors: 'its tensors are empty',
  weightsOnly: 'it holds only weights',
  namesAbsent: (target: string): string => `it names ${target}, which is not there`,
  /** A file with no name is the one that is being loaded. */
  damage: (files: { name?: string; status: string }[]): string =>
    files.map(({ name = 'it', status }) => `${name} is ${status}`).join(' and '),
};

export const LOADS_AGAIN_IN_VAIN =
  'The last job could not load what it was given, and a restart will do the same until that is mended.';
