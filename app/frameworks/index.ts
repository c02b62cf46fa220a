import type { Framework } from '../layout/framework';
import { stepFolder } from '../layout/step-folder';
import { accelerate } from './accelerate';
import { bakRotation } from './bak-rotation';
import { cutOffDeletion } from './cut-off-deletion';
import { deepSpeed } from './deepspeed';
import { detectron2 } from './detectron2';
import { diffusers } from './diffusers';
import { distributedCheckpoint } from './distributed-checkpoint';
import { fairseq } from './fairseq';
import { flax } from './flax';
import { iterationTracker } from './iteration-tracker';
import { keras } from './keras';
import { latestPointer } from './latest-pointer';
import { lightning } from './lightning';
import { lightningMetricFolder } from './lightning-metric-folder';
import { megatron } from './megatron';
import { megatronBridge } from './megatron-bridge';
import { megatronDeepSpeed } from './megatron-deepspeed';
import { mmEngine } from './mmengine';
import { modelFolder } from './model-folder';
import { nemo } from './nemo';
import { orbax } from './orbax';
import { pytorch } from './pytorch';
import { ray } from './ray';
import { rendezvous } from './rendezvous';
import { safetensorsLibrary } from './safetensors';
import { ownFiles } from './own-files';
import { savedModel } from './saved-model';
import { shardCache } from './shard-cache';
import { stableBaselines } from './stable-baselines';
import { tempRename } from './temp-rename';
import { tensorFlow } from './tensorflow';
import { timm } from './timm';
import { torchtitan } from './torchtitan';
import { torchtune } from './torchtune';
import { trainer } from './trainer';
import { transfers } from './transfers';
import { ultralytics } from './ultralytics';
import { verl } from './verl';

/** The built-in frameworks and ways of saving. Where two claim a name or a folder, the earlier wins. */
export const FRAMEWORKS: Framework[] = [
  cutOffDeletion,
  pytorch,
  safetensorsLibrary,
  nemo,
  orbax,
  tensorFlow,
  savedModel,
  trainer,
  diffusers,
  accelerate,
  lightning,
  lightningMetricFolder,
  verl,
  megatronDeepSpeed,
  deepSpeed,
  megatronBridge,
  megatron,
  torchtitan,
  distributedCheckpoint,
  torchtune,
  modelFolder,
  stepFolder,
  mmEngine,
  detectron2,
  timm,
  fairseq,
  ultralytics,
  keras,
  flax,
  stableBaselines,
  ray,
  shardCache,
  ownFiles,
  transfers,
  rendezvous,
  iterationTracker,
  latestPointer,
  tempRename,
  bakRotation,
];
