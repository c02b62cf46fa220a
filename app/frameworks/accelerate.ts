import type { Framework } from '../layout/framework';
import { hasCounter } from '../layout/steps';
import type { RestartRule } from '../model/artifact';
import { ROOT } from '../model/paths';
import { inspectModel, inspectSubfolders, isModelFile } from './model-folder';

const AUTOMATIC_NAME = /^checkpoint_\d+$/;
const RANDOM_STATES = /^random_states_\d+\.pkl$/;
const OPTIMIZER = /^optimizer(_\d+)?\.bin$/;
const SCHEDULER = /^scheduler(_\d+)?\.bin$/;
const OTHER_STATE = /^(sampler(_\d+)?\.bin|scaler\.pt|custom_checkpoint_\d+\.pkl)$/;

const RESTART_RULE: RestartRule = {
  name: 'Accelerate',
  picks: 'highest',
  errorWithNothing: 'IndexError: list index out of range',
  resumeWith: (path) => `accelerator.load_state(${JSON.stringify(path)})`,
};

/** `save_state` writes in place, with the random states last. */
export const accelerate: Framework = {
  // `load_state` takes the number from every entry's name, and raises on one that has none.
  barsTrash: (name) => AUTOMATIC_NAME.test(name),
  folder: {
    claimsNeighbours: true,
    recognises(shape) {
      const { files } = shape;
      if (shape.subfolders.some((name) => hasCounter(name) && !/^(optimizer|pytorch_model)/.test(name))) return false;
      const isNamed = /^checkpoint[-_]\d+$/.test(shape.name);
      return files.some((name) => RANDOM_STATES.test(name) || (isNamed && OPTIMIZER.test(name)));
    },
    resembles: ({ entries }) =>
      [...entries.keys()].every((name) => isModelFile(name) || OPTIMIZER.test(name) || name.startsWith('.tmp')),
    async inspect(checklist) {
      checklist.restartRule = AUTOMATIC_NAME.test(checklist.name) ? RESTART_RULE : { ...RESTART_RULE, guess: true };
      const subfolders = await inspectSubfolders(checklist);
      const need = (name: string, why: string): Promise<unknown> => checklist.needTensors(name, { why });
      if (!(await inspectModel(checklist, ROOT)) && subfolders.length === 0) {
        await need('model.safetensors', 'the folder holds no weights.');
      }
      const [optimizers, schedulers] = [checklist.matching(OPTIMIZER), checklist.matching(SCHEDULER)];
      const finished = checklist.matching(RANDOM_STATES).length > 0;
      await checklist.checkAll([
        ...optimizers,
        ...schedulers,
        ...checklist.matching(OTHER_STATE),
        ...checklist.matching(RANDOM_STATES),
      ]);

      const hasOptimizer = optimizers.length > 0 || subfolders.some((name) => /^(optimizer|pytorch_model$)/.test(name));
      if (!hasOptimizer && (schedulers.length > 0 || !finished)) await need('optimizer.bin', 'it follows the model.');
      if (finished) return;
      await need('random_states_0.pkl', 'it is written last, so the save did not finish.');
    },
  },
  savesOfRun: /^(tmp-)?checkpoint_\d+$/,
  ranks: [/random_states_(\d+)\./],
};
