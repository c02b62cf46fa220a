import { noteFigure } from '../formats/facts/figures';
import { isJsonObject } from '../formats/json';
import { jsonReader, readJsonFile } from '../formats/json-file';
import { fieldOf } from '../formats/pickle/values';
import type { Reader } from '../formats/reader';
import { torchReader } from '../formats/torch/object';
import type { Checklist } from '../layout/checklist';
import type { BestRecord, Framework, LoaderMessage } from '../layout/framework';
import { badAt, isBadItem } from '../layout/messages';
import type { RestartRule } from '../model/artifact';
import { guessed } from '../model/evidence';
import type { Facts } from '../model/facts';
import { ROOT } from '../model/files/paths';
import { corrupt, torn } from '../model/finding';
import { shellQuote } from '../text/printable';
import { CONFIG, inspectModel, inspectSubfolders, isModelFile } from './model-folder';

const CHECKPOINT = /^checkpoint-\d+$/;
const STATE = 'trainer_state.json';
const ARGUMENTS = 'training_args.bin';
/** A save on pre-emption writes this first. */
const MARKER = 'checkpoint-is-incomplete.txt';
const OPTIMIZER = /^(rank\d+-of-\d+-)?optimizer\.(pt|bin)(_\d+)*$/;
const ACCESSORY = /^(scheduler\.pt|scaler\.pt|rng_state(_\d+)?\.pth)$/;

/** The loss and an evaluation's results, without its timings. */
const LOGGED_METRIC = /^(loss|eval_(?!.*(runtime|_time|_per_second|num_tokens)$).{1,60})$/;

const FSDP_WEIGHTS = 'pytorch_model_fsdp.bin';
const NO_CHECKPOINT = { outcome: 'crashes', error: "ValueError: Can't find a valid checkpoint at" } as const;

const tagReader: Reader = {
  key: 'tag',
  async read(source) {
    const isWhole = /^\w/.test((await source.read(0, 1)).toString());
    return {
      finding: isWhole
        ? { verdict: 'whole', format: 'bytes', depth: 'deep', checksums: false, facts: {} }
        : torn('It names no tag.'),
    };
  },
};

const RESTART_RULE: RestartRule = {
  name: 'Hugging Face Trainer',
  picks: 'highest',
  sees: CHECKPOINT,
  errorWithNothing: 'ValueError: No valid checkpoint found in output directory',
  resumeWith: (path) => `--resume_from_checkpoint ${shellQuote(path)}`,
};

const stateReader = jsonReader('trainer-state', (json): Facts | string => {
  const { global_step: step, max_steps: lastStep, log_history: log, best_global_step: bestStep } = json;
  if (typeof step !== 'number') return 'It has no global_step.';
  const facts: Facts = { step };
  if (typeof bestStep === 'number') facts.bestStep = bestStep;
  // The log is the whole training's, so a figure in it may be from an earlier step than the save's.
  for (const entry of (Array.isArray(log) ? (log as unknown[]) : []).filter(isJsonObject).reverse()) {
    for (const key in entry) {
      if (!LOGGED_METRIC.test(key) || facts.metrics?.[key.toLowerCase()] !== undefined) continue;
      if (typeof entry[key] !== 'number' && typeof entry[key] !== 'string') continue;
      noteFigure(facts, { figure: 'metrics', key: key.toLowerCase() }, Number(entry[key]));
      if (typeof entry.step === 'number' && entry.step < step)
        (facts.metricSteps ??= {})[key.toLowerCase()] = entry.step;
    }
  }
  if (typeof lastStep === 'number' && lastStep > 0) Object.assign(facts, { lastStep, isFinal: step >= lastStep });
  return facts;
});

const BEST_RECORD: BestRecord = {
  fileOf: (_, files) => (files?.has(STATE) ? STATE : undefined),
  async read(source) {
    const { data } = await readJsonFile(source, ({ best_model_checkpoint: best }) => ({ best }));
    return typeof data?.best === 'string' ? [[data.best]] : [];
  },
};

const settingsReader = torchReader('trainer-arguments', (settings) => ({
  onlyModel: fieldOf(settings, 'save_only_model'),
  pushes: fieldOf(settings, 'push_to_hub') === true,
  limit: fieldOf(settings, 'save_total_limit'),
}));

/** Its arguments hold numbers that are named like metrics, and the learning rate that the training began with. */
const argumentsReader: typeof settingsReader = {
  key: settingsReader.key,
  async read(...args) {
    const { finding, data } = await settingsReader.read(...args);
    if (finding?.verdict !== 'whole') return { finding, data };
    const { metrics, learningRate, ...facts } = finding.facts;
    return { finding: { ...finding, facts }, data };
  },
};

async function inspect(checklist: Checklist): Promise<void> {
  checklist.restartRule = RESTART_RULE;
  if (CHECKPOINT.test(checklist.name)) checklist.facts.step = Number(checklist.name.slice('checkpoint-'.length));
  const subfolders = await inspectSubfolders(checklist);
  // The order is the loader's, so that the first fault is the one that it would meet.
  if (checklist.matching(/./).some(isModelFile) || subfolders.length > 0) await needState(checklist);
  await inspectWeights(checklist, subfolders);
  const { onlyModel, pushes, limit } = (await checklist.check(ARGUMENTS, argumentsReader)) ?? {};
  checklist.uploadsRun = pushes;
  if (typeof limit === 'number' && limit > 0) checklist.facts.savesKept = limit;
  const [optimizers, accessories] = [checklist.matching(OPTIMIZER), checklist.matching(ACCESSORY)];
  await checklist.checkAll([...optimizers, ...accessories]);

  // Only the saves before show that the job uses FSDP, or that its schedule is not DeepSpeed's own.
  checklist.isLearned = true;
  checklist.optional = /^(?!pytorch_model_fsdp\.bin$|scheduler\.pt$|global_step\d+\/layer_\d)/;
  const tag = subfolders.find((name) => /^global_step\d+$/.test(name));
  if (tag) return needLatest(checklist, tag);

  const hasOptimizer = optimizers.length > 0 || subfolders.some((name) => /^optimizer_\d+$/.test(name));
  const meantToResume =
    hasOptimizer || accessories.length > 0 || (onlyModel === false && CHECKPOINT.test(checklist.name));
  const expectation = {
    why: 'without it the Trainer resumes with a fresh optimizer and schedule, and says nothing.',
    onLoad: { outcome: 'loses-optimizer' },
  } as const;
  for (const name of !meantToResume ? [] : hasOptimizer ? ['scheduler.pt'] : ['optimizer.pt', 'scheduler.pt']) {
    if (!checklist.has(name)) await checklist.needTensors(name, expectation);
  }
}

/** With FSDP's full state the weights are saved twice, and a restart reads only FSDP's file. */
async function inspectWeights(checklist: Checklist, subfolders: string[]): Promise<void> {
  if (checklist.has(FSDP_WEIGHTS)) await checklist.checkAll([FSDP_WEIGHTS]);
  else if (!(await inspectModel(checklist, ROOT)) && subfolders.every((name) => /^optimizer_\d+$/.test(name))) {
    const usual = `${checklist.has('adapter_config.json') ? 'adapter_' : ''}model.safetensors`;
    await checklist.needTensors(subfolders.length > 0 ? 'pytorch_model_fsdp_0' : usual, {
      why: 'the folder holds no weights.',
      onLoad: NO_CHECKPOINT,
    });
    await needState(checklist);
  }
  if (subfolders.length === 0) faultEmptyWeights(checklist);
}

/** The Trainer gives DeepSpeed no tag, so the save's own `latest` must name one. */
async function needLatest(checklist: Checklist, tag: string): Promise<void> {
  const mend = `Write ${tag} into a file of that name.`;
  const doubt = guessed(`Its state may be whole, and lack only the file called latest. ${mend}`);
  await checklist.need('latest', tagReader, {
    why: `DeepSpeed finds its state by it. ${mend}`,
    onLoad: { outcome: 'crashes', error: 'ValueError: [deepspeed] failed to resume from checkpoint' },
  });
  const saved = checklist.parts.get('latest');
  const others = [...checklist.parts.values()].filter((part) => part !== saved && part.needed);
  checklist.evidence =
    saved?.finding.verdict !== 'whole' && others.every(({ finding }) => finding.verdict === 'whole')
      ? doubt
      : undefined;
}

/** Under ZeRO-3 or FSDP, weights that were not gathered are saved as a valid file with no tensor in it. */
function faultEmptyWeights(checklist: Checklist): void {
  for (const part of checklist.parts.values()) {
    if (!isModelFile(part.path) || part.finding.verdict !== 'whole' || part.finding.facts.tensors !== 0) continue;
    const damage = corrupt('It is valid, but holds no tensor: the training is not in it.', part.finding.format);
    part.finding = { ...damage, onLoad: { outcome: 'loads-damage' } };
  }
}

async function needState(checklist: Checklist): Promise<void> {
  const state = await checklist.need(STATE, stateReader, { why: 'it is written last, so the save did not finish.' });
  Object.assign(checklist.facts, state);
  checklist.isCommitted = state !== undefined;
}

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /No such file or directory: .*trainer_state\.json/,
    rank: 'framework',
    meaning: "The Trainer's save stopped before its last file.",
    remedy: 'Set the folder aside. Its weights may be whole.',
    fits: badAt(/trainer_state\.json$/),
  },
  {
    pattern: /Can't find a valid checkpoint at/,
    rank: 'framework',
    meaning: 'The folder holds no weights.',
    fits: isBadItem,
  },
];

/** Saves straight into `checkpoint-N`, and has no commit but writing its state last. Some releases staged the folder. */
export const trainer: Framework = {
  leftover(name) {
    const of = /^tmp-(checkpoint-\d+)$/.exec(name)?.[1];
    return of === undefined ? undefined : { kind: 'temp', of };
  },
  folder: {
    claimsNeighbours: true,
    ownNames: CHECKPOINT,
    recognises(shape) {
      const { files } = shape;
      if (CHECKPOINT.test(shape.name)) return [STATE, ARGUMENTS, MARKER].some((name) => files.includes(name));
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
  bestRecord: BEST_RECORD,
  savesOfRun: /^(tmp-)?checkpoint-\d+$/,
  ranks: [/rng_state_(\d+)\./],
  watches: /^trainer_state\.json$/,
  messages: MESSAGES,
};
