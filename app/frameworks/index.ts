import type { Framework } from '../layout/framework';
import { stepFolder } from '../layout/step-folder';
import { accelerate } from './accelerate';
import { bakRotation } from './bak-rotation';
import { deepSpeed } from './deepspeed';
import { distributedCheckpoint } from './distributed-checkpoint';
import { latestPointer } from './latest-pointer';
import { lightning } from './lightning';
import { megatron } from './megatron';
import { modelFolder } from './model-folder';
import { nemo } from './nemo';
import { orbax } from './orbax';
import { pytorch } from './pytorch';
import { rendezvous } from './rendezvous';
import { safetensorsLibrary } from './safetensors';
import { salvaged } from './salvaged';
import { shardCache } from './shard-cache';
import { tempRename } from './temp-rename';
import { torchtitan } from './torchtitan';
import { trainer } from './trainer';
import { transfers } from './transfers';

/** The built-in frameworks and ways of saving. Where two claim a name or a folder, the earlier wins. */
export const FRAMEWORKS: Framework[] = [
  pytorch,
  safetensorsLibrary,
  nemo,
  orbax,
  trainer,
  accelerate,
  deepSpeed,
  megatron,
  torchtitan,
  distributedCheckpoint,
  modelFolder,
  stepFolder,
  lightning,
  shardCache,
  salvaged,
  transfers,
  rendezvous,
  latestPointer,
  tempRename,
  bakRotation,
];
