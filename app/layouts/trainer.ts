import { isJsonObject } from '../formats/json';
import { jsonReader } from '../formats/json-file';
import type { Contents } from '../formats/finding';
import { fieldOf } from '../formats/pickle/values';
import { torchReader } from '../formats/torch/object';
import { ROOT } from '../text/paths';
import { shellQuote } from '../text/printable';
import { tensorReader, type Assembly } from './assembly';
import type { Layout, Writer } from './layout';
import { CONFIG, inspectModel, inspectSubfolders, isModelFile } from './model-folder';

const CHECKPOINT = /^checkpoint-\d+$/;
const STATE = 'trainer_state.json';
const ARGUMENTS = 'training_args.bin';
const OPTIMIZER = /^(rank\d+-of-\d+-)?optimizer\.(pt|bin)(_\d+)*$/;
const ACCESSORY = /^(scheduler\.pt|scaler\.pt|rng_state(_\d+)?\.pth)$/;

const WRITER: Writer = {
  name: 'Hugging Face Trainer',
  picks: 'highest',
  sees: CHECKPOINT,
  errorWithNothing: 'ValueError: No valid checkpoint found in output directory',
  resumeWith: (path) => `--resume_from_checkpoint ${shellQuote(path)}`,
};

const stateReader = jsonReader('trainer-state', ({ global_step: step, log_history: log }): Contents | string => {
  if (typeof step !== 'number') return 'It has no global_step.';
  const entries: unknown[] = Array.isArray(log) ? log : [];
  const loss = entries.filter(isJsonObject).findLast((entry) => 'loss' in entry)?.loss;
  return typeof loss === 'number' ? { step, loss } : { step };
});

const argumentsReader = torchReader('trainer-arguments', (settings) => ({
  onlyModel: fieldOf(settings, 'save_only_model'),
  pushes: fieldOf(settings, 'push_to_hub') === true,
}));

async function inspect(assembly: Assembly): Promise<void> {
  assembly.writer = WRITER;
  if (CHECKPOINT.test(assembly.name)) assembly.contents.step = Number(assembly.name.slice('checkpoint-'.length));
  const subfolders = await inspectSubfolders(assembly);
  // The order is the loader's, so that the first fault is the one that it would meet.
  if (assembly.matching(/./).some(isModelFile) || subfolders.length > 0) await needState(assembly);
  if (!(await inspectModel(assembly, ROOT)) && subfolders.length === 0) {
    const weights = `${assembly.has('adapter_config.json') ? 'adapter_' : ''}model.safetensors`;
    await assembly.need(weights, tensorReader(weights), {
      why: 'the folder holds no weights.',
      onLoad: { outcome: 'crashes', error: "ValueError: Can't find a valid checkpoint at" },
    });
    await needState(assembly);
  }
  const { onlyModel, pushes } = (await assembly.check(ARGUMENTS, argumentsReader)) ?? {};
  assembly.uploadsRun = pushes;
  const [optimizers, accessories] = [assembly.matching(OPTIMIZER), assembly.matching(ACCESSORY)];
  await assembly.checkAll([...optimizers, ...accessories]);

  // DeepSpeed and FSDP keep the optimizer, and perhaps the scheduler, in a subfolder.
  const optimizerElsewhere = subfolders.some((name) => /^(global_step|optimizer_)\d+$/.test(name));
  const meantToResume =
    optimizers.length + accessories.length > 0 || (onlyModel === false && CHECKPOINT.test(assembly.name));
  if (optimizerElsewhere || !meantToResume) return;
  const expectation = {
    why: 'without it the Trainer resumes with a fresh optimizer and schedule, and says nothing.',
    onLoad: { outcome: 'loses-optimizer' },
  } as const;
  for (const name of optimizers.length > 0 ? ['scheduler.pt'] : ['optimizer.pt', 'scheduler.pt']) {
    if (!assembly.has(name)) await assembly.need(name, tensorReader(name), expectation);
  }
}

async function needState(assembly: Assembly): Promise<void> {
  const state = await assembly.need(STATE, stateReader, { why: 'it is written last, so the save did not finish.' });
  Object.assign(assembly.contents, state);
}

/** Saves straight into `checkpoint-N`, and has no commit but writing its state last. Some releases staged the folder. */
export const trainer: Layout = {
  leftover(name) {
    const of = /^tmp-(checkpoint-\d+)$/.exec(name)?.[1];
    return of === undefined ? undefined : { kind: 'temp', of };
  },
  folder: {
    ownNames: CHECKPOINT,
    recognises(shape) {
      const { files } = shape;
      if (CHECKPOINT.test(shape.name)) return files.includes(STATE) || files.includes(ARGUMENTS);
      const ownFoldersOnly = shape.subfolders.every((name) =>
        /^(global_step|optimizer_|pytorch_model_fsdp_)\d+$/.test(name),
      );
      return files.includes(STATE) && files.some(isModelFile) && ownFoldersOnly;
    },
    resembles: (shape) =>
      CHECKPOINT.test(shape.name) &&
      [...shape.entries.keys()].some(
        (name) => CONFIG.test(name) || isModelFile(name) || /^(\.tmp|README\.md$)/.test(name) || OPTIMIZER.test(name),
      ),
    inspect,
  },
};
