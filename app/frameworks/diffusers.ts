import { anyJson } from '../formats/json-file';
import type { Checklist } from '../layout/checklist';
import type { Framework, LoaderMessage } from '../layout/framework';
import { badAt } from '../layout/messages';
import type { Shape } from '../layout/shape';
import type { RestartRule } from '../model/artifact';
import { baseName, ROOT } from '../model/files/paths';
import { shellQuote } from '../text/printable';
import { inspectAccelerate } from './accelerate';
import { inspectModel } from './model-folder';

const CHECKPOINT = /^checkpoint-\d+$/;
const WEIGHTS = /^(diffusion_pytorch_model|pytorch_lora_weights)[.-]/;
const PIPELINE_INDEX = 'model_index.json';

/** Its training scripts, given `--resume_from_checkpoint latest`, take the highest folder. */
const BY_SCRIPT: RestartRule = {
  name: 'Diffusers',
  picks: 'highest',
  sees: CHECKPOINT,
  resumeWith: (path) => `--resume_from_checkpoint ${shellQuote(baseName(path))}`,
};

const AS_PIPELINE: RestartRule = {
  name: 'Diffusers pipeline',
  picks: 'highest',
  guess: true,
  resumeWith: (path) => `DiffusionPipeline.from_pretrained(${JSON.stringify(path)})`,
};

const isTrainingState = ({ name, files, below = [] }: Shape): boolean =>
  CHECKPOINT.test(name) &&
  !files.includes(PIPELINE_INDEX) &&
  [...files, ...below].some((path) => WEIGHTS.test(baseName(path)));

/** A model's configuration is written before its weights. */
async function needAbsentWeights(checklist: Checklist): Promise<void> {
  for (const folder of checklist.shapeOf(ROOT).subfolders) {
    if (checklist.matching(/./, folder).join() !== `${folder}/config.json`) continue;
    await checklist.needTensors(`${folder}/diffusion_pytorch_model.safetensors`, {
      why: 'its folder holds no weights.',
    });
  }
}

/** A download may leave components out, so only those that have a folder are needed. */
async function inspectPipeline(checklist: Checklist): Promise<void> {
  checklist.restartRule = AS_PIPELINE;
  await checklist.check(PIPELINE_INDEX, anyJson);
  for (const folder of checklist.shapeOf(ROOT).subfolders) {
    // A variant, such as `.fp16.safetensors`, has a name that `inspectModel` does not know.
    if (!(await inspectModel(checklist, folder)))
      await checklist.checkAll(checklist.matching(/\.(safetensors|bin)$/, folder));
  }
}

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /Error no file named diffusion_pytorch_model|Unable to load weights from checkpoint file/,
    rank: 'framework',
    meaning: "One of the pipeline's models lacks its weights, or they are damaged.",
    fits: badAt(/(diffusion_pytorch_model|model)[^/]*\.(safetensors|bin)$/),
  },
];

/** Training state is Accelerate's, with each model in a subfolder. A finished pipeline is one folder of such models. */
export const diffusers: Framework = {
  folder: {
    claimsNeighbours: true,
    recognises: (shape) => isTrainingState(shape) || shape.files.includes(PIPELINE_INDEX),
    resembles: ({ name }) => CHECKPOINT.test(name),
    async inspect(checklist) {
      await needAbsentWeights(checklist);
      if (checklist.has(PIPELINE_INDEX)) return inspectPipeline(checklist);
      await inspectAccelerate(checklist);
      checklist.restartRule = BY_SCRIPT;
    },
  },
  watches: /^model_index\.json$/,
  messages: MESSAGES,
};
