import type { Checklist } from '../layout/checklist';
import type { Framework } from '../layout/framework';
import type { RestartRule } from '../model/artifact';
import { ROOT } from '../model/files/paths';
import { isNumbered, parseName } from '../names/name';
import { MOST_RANKS } from './distributed-checkpoint';
import { inspectModel, inspectSubfolders, isModelFile } from './model-folder';

const AUTOMATIC_NAME = /^checkpoint_\d+$/;
const RANDOM_STATES = /^random_states_\d+\.pkl$/;
const OPTIMIZER = /^optimizer(_\d+)?\.bin$/;
const PER_RANK = /^(pytorch_model_fsdp|optimizer)(_\d+)?_rank\d+\.bin$/;
const SCHEDULER = /^scheduler(_\d+)?\.bin$/;
const OTHER_STATE = /^(sampler(_\d+)?\.bin|scaler\.pt|custom_checkpoint_\d+\.pkl)$/;

const RESTART_RULE: RestartRule = {
  name: 'Accelerate',
  picks: 'highest',
  errorWithNothing: 'IndexError: list index out of range',
  resumeWith: (path) => `accelerator.load_state(${JSON.stringify(path)})`,
};

/** Under FSDP each rank saves its own weights and optimizer. Any of them shows how many ranks there were. */
async function inspectPerRank(checklist: Checklist): Promise<string[]> {
  const paths = checklist.matching(PER_RANK);
  const rankOf = (path: string): number => Number(/(\d+)\.\w+$/.exec(path)?.[1]);
  const ranks = Math.min(
    [...paths, ...checklist.matching(RANDOM_STATES)].reduce((most, path) => Math.max(most, rankOf(path) + 1), 0),
    MOST_RANKS,
  );
  const stems = [...new Set(paths.map((path) => path.replace(/\d+\.bin$/, '')))];
  const wanted = stems.flatMap((stem) => Array.from({ length: ranks }, (_, rank) => `${stem}${rank}.bin`));
  await Promise.all(wanted.map((path) => checklist.needTensors(path, { why: 'every rank saves one.' })));
  return stems;
}

/** `save_state` writes in place, with the random states last. `load_state` goes on without those. */
export async function inspectAccelerate(checklist: Checklist): Promise<void> {
  checklist.restartRule = AUTOMATIC_NAME.test(checklist.name) ? RESTART_RULE : { ...RESTART_RULE, guess: true };
  // Only the saves before can show that the job has a scheduler, a sampler or a second model.
  checklist.isLearned = true;
  checklist.optional = RANDOM_STATES;
  const others = [...(await inspectSubfolders(checklist)), ...(await inspectPerRank(checklist))];
  const need = (name: string, why: string): Promise<unknown> => checklist.needTensors(name, { why });
  if (!(await inspectModel(checklist, ROOT)) && others.length === 0)
    await need('model.safetensors', 'the folder holds no weights.');
  const [optimizers, schedulers, randomStates] = [OPTIMIZER, SCHEDULER, RANDOM_STATES].map((pattern) =>
    checklist.matching(pattern),
  ) as [string[], string[], string[]];
  await checklist.checkAll([...optimizers, ...schedulers, ...checklist.matching(OTHER_STATE), ...randomStates]);
  checklist.makeOptional(randomStates);

  const hasOptimizer = optimizers.length > 0 || others.some((name) => /^(optimizer|pytorch_model$)/.test(name));
  if (!hasOptimizer && (schedulers.length > 0 || randomStates.length === 0))
    await need('optimizer.bin', 'it follows the model.');
  if (randomStates.length > 0 && randomStates.every((path) => checklist.parts.get(path)?.finding.verdict === 'whole'))
    return;
  checklist.warnings.push('no-random-state');
  checklist.notes.push('Its random state is absent or damaged. Accelerate resumes without it.');
}

/** `load_state` sorts every entry by the first number in its name, and raises on one that has none. */
function findStrays(saves: string[], names: string[]): { name: string; reason: string; error: string }[] {
  const numberIn = (name: string): number => Number(/\d+/.exec(name)?.[0]);
  const numbers = saves.filter((name) => AUTOMATIC_NAME.test(name)).map(numberIn);
  const highest = Math.max(...numbers);
  // Automatic names count the saves. Any others were chosen by a script, which also chooses what to load.
  const isAutomatic = numbers.length > 1 ? highest - Math.min(...numbers) === numbers.length - 1 : highest === 0;
  return (isAutomatic ? names : [])
    .filter((name) => !AUTOMATIC_NAME.test(name) && !(numberIn(name) <= highest))
    .map((name) => ({
      name,
      reason: "It is no save, but Accelerate's load_state() takes every entry of this folder for one.",
      error: Number.isNaN(numberIn(name)) ? 'IndexError: list index out of range' : 'FileNotFoundError',
    }));
}

export const accelerate: Framework = {
  barsTrash: (name) => AUTOMATIC_NAME.test(name),
  folder: {
    claimsNeighbours: true,
    recognises(shape) {
      const { files } = shape;
      if (shape.subfolders.some((name) => isNumbered(parseName(name)) && !/^(optimizer|pytorch_model)/.test(name)))
        return false;
      const isNamed = /^checkpoint[-_]\d+$/.test(shape.name);
      return files.some(
        (name) => RANDOM_STATES.test(name) || (isNamed && (OPTIMIZER.test(name) || PER_RANK.test(name))),
      );
    },
    resembles: ({ entries }) =>
      [...entries.keys()].every((name) => isModelFile(name) || OPTIMIZER.test(name) || name.startsWith('.tmp')),
    strays: findStrays,
    inspect: inspectAccelerate,
  },
  savesOfRun: /^(tmp-)?checkpoint_\d+$/,
  ranks: [/random_states_(\d+)\./, /(?:_fsdp|optimizer)(?:_\d+)?_rank(\d+)\.bin$/],
};
