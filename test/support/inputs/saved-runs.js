import { createHash } from 'node:crypto';
import { filesOf } from '../fixtures.js';

export const NEMO = (number) => `gpt--epoch=0-step=${number}-last`;
const LIGHTNING = ['epoch=0-step=200.ckpt', 'epoch=0-step=100.ckpt'];
const largestOf = (name) => Object.entries(filesOf(name)).sort(([, a], [, b]) => b.length - a.length)[0][0];
const hashedKey = (key) => createHash('sha256').update(key).digest('hex');

/** Each framework's fixture, its newest save, the one before it, and a part that the newest cannot do without. */
export const SAVED_RUNS = [
  ['Hugging Face Trainer', 'trainer', 'checkpoint-20', 'checkpoint-10', 'optimizer.pt'],
  ['Hugging Face Trainer', 'peft', 'checkpoint-20', 'checkpoint-10', 'adapter_model.safetensors'],
  ['Accelerate', 'accelerate', 'checkpoints/checkpoint_1', 'checkpoints/checkpoint_0', 'scheduler.bin'],
  ['PyTorch distributed checkpoint', 'dcp', 'step_200', 'step_100', '__1_0.distcp'],
  ['PyTorch distributed checkpoint', 'dcp-1.12', 'step_200', 'step_100', hashedKey('model.weight')],
  ['torchtitan', 'torchtitan', 'step-200', 'step-100', '__0_0.distcp'],
  ['DeepSpeed', 'deepspeed', 'global_step200', 'global_step100', 'zero_pp_rank_1_mp_rank_00_optim_states.pt'],
  ['Megatron-LM', 'megatron', 'iter_0000200', 'iter_0000100', 'mp_rank_01/model_optim_rng.pt'],
  ['Megatron-LM', 'megatron-dist', 'iter_0000200', 'iter_0000100', 'metadata.json'],
  ['NeMo', 'nemo', NEMO(200), NEMO(100), 'weights/.metadata'],
  ['Orbax', 'orbax', '200', '100', 'default/manifest.ocdbt'],
  ['Orbax', 'orbax', '200', '100', largestOf('orbax/200')],
  ['verl', 'verl', 'global_step_200', 'global_step_100', 'actor/optim_world_size_2_rank_1.pt'],
  ['Megatron-Bridge', 'bridge', 'iter_0000200', 'iter_0000100', '__1_0.distcp'],
  ['Megatron-DeepSpeed', 'megatron-deepspeed', 'global_step200', 'global_step100', 'mp_rank_00_model_states.pt'],
  ['Megatron-LM', 'megatron-fsdp', 'iter_0000200', 'iter_0000100', '.metadata'],
  ['Megatron-LM', 'megatron-experts', 'iter_0000200', 'iter_0000100', 'mp_rank_00_001/model_optim_rng.pt'],
  ['DeepSpeed', 'mics', 'global_step200', 'global_step100', 'zero_pp_rank_1_mp_rank_00_optim_states.pt'],
  ['Accelerate', 'accelerate-fsdp', 'checkpoint_200', 'checkpoint_100', 'optimizer_0_rank1.bin'],
  ['Lightning', 'lightning-deepspeed', ...LIGHTNING, 'checkpoint/zero_pp_rank_1_mp_rank_00_optim_states.pt'],
  ['Lightning', 'lightning-fsdp', ...LIGHTNING, 'meta.pt'],
  ['Diffusers', 'diffusers', 'checkpoint-200', 'checkpoint-100', 'unet/diffusion_pytorch_model.safetensors'],
  [
    'a folder for each step',
    'tensorflow-in-folders',
    'step_200',
    'step_100',
    'variables/variables.data-00000-of-00001',
  ],
].map(([framework, name, newest, before, part]) => ({ framework, name, newest, before, part: `${newest}/${part}` }));
