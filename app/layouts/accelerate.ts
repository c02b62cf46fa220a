import { ROOT } from '../text/paths';
import { tensorReader } from './assembly';
import type { Layout, Writer } from './layout';
import { inspectModel, inspectSubfolders, isModelFile } from './model-folder';
import { hasCounter } from './steps';

const AUTOMATIC_NAME = /^checkpoint_\d+$/;
const RANDOM_STATES = /^random_states_\d+\.pkl$/;
const OPTIMIZER = /^optimizer(_\d+)?\.bin$/;
const SCHEDULER = /^scheduler(_\d+)?\.bin$/;
const OTHER_STATE = /^(sampler(_\d+)?\.bin|scaler\.pt|custom_checkpoint_\d+\.pkl)$/;

const WRITER: Writer = {
  name: 'Accelerate',
  picks: 'highest',
  errorWithNothing: 'IndexError: list index out of range',
  resumeWith: (path) => `accelerator.load_state(${JSON.stringify(path)})`,
};

/** `save_state` writes in place, with the random states last. */
export const accelerate: Layout = {
  // `load_state` takes the number from every entry's name, and raises on one that has none.
  barsTrash: (name) => AUTOMATIC_NAME.test(name),
  folder: {
    recognises(shape) {
      const { files } = shape;
      if (shape.subfolders.some((name) => hasCounter(name) && !/^(optimizer|pytorch_model)/.test(name))) return false;
      const isNamed = /^checkpoint[-_]\d+$/.test(shape.name);
      return files.some((name) => RANDOM_STATES.test(name) || (isNamed && OPTIMIZER.test(name)));
    },
    resembles: ({ entries }) =>
      [...entries.keys()].every((name) => isModelFile(name) || OPTIMIZER.test(name) || name.startsWith('.tmp')),
    async inspect(assembly) {
      assembly.writer = AUTOMATIC_NAME.test(assembly.name) ? WRITER : { ...WRITER, guess: true };
      const subfolders = await inspectSubfolders(assembly);
      const need = (name: string, why: string): Promise<unknown> => assembly.need(name, tensorReader(name), { why });
      if (!(await inspectModel(assembly, ROOT)) && subfolders.length === 0) {
        await need('model.safetensors', 'the folder holds no weights.');
      }
      const [optimizers, schedulers] = [assembly.matching(OPTIMIZER), assembly.matching(SCHEDULER)];
      const finished = assembly.matching(RANDOM_STATES).length > 0;
      await assembly.checkAll([
        ...optimizers,
        ...schedulers,
        ...assembly.matching(OTHER_STATE),
        ...assembly.matching(RANDOM_STATES),
      ]);

      const hasOptimizer = optimizers.length > 0 || subfolders.some((name) => /^(optimizer|pytorch_model$)/.test(name));
      if (!hasOptimizer && (schedulers.length > 0 || !finished)) await need('optimizer.bin', 'it follows the model.');
      if (finished) return;
      await need('random_states_0.pkl', 'it is written last, so the save did not finish.');
    },
  },
};
