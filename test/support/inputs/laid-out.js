import { filesOf, fixture } from '../fixtures.js';

/** Runs that are put together from other fixtures, as their frameworks lay them out. */

export const TRACKER = 'latest_checkpointed_iteration.txt';
const [weights, optimizer, config] = ['weights.pt', 'optimizer.pt', 'config.pt'].map(fixture);
const twice = (save) => ({ ...save(100), ...save(200) });

export const under = (name, files) =>
  Object.fromEntries(Object.entries(files).map(([path, bytes]) => [`${name}/${path}`, bytes]));

export const without = (files, pattern) =>
  Object.fromEntries(Object.entries(files).filter(([path]) => !pattern.test(path)));

const verlShards = (rank) => ({
  [`actor/model_world_size_2_rank_${rank}.pt`]: weights,
  [`actor/optim_world_size_2_rank_${rank}.pt`]: optimizer,
  [`actor/extra_state_world_size_2_rank_${rank}.pt`]: config,
});

export const LAID_OUT = {
  verl: {
    ...twice((step) => under(`global_step_${step}`, { ...verlShards(0), ...verlShards(1), 'data.pt': config })),
    [TRACKER]: '200',
  },
  bridge: {
    ...filesOf('megatron-dist'),
    ...twice((step) => ({ [`iter_0000${step}/train_state.pt`]: fixture(`train_state_${step}.pt`) })),
    'latest_train_state.pt': fixture('train_state_200.pt'),
  },
  'megatron-deepspeed': { ...filesOf('deepspeed'), [TRACKER]: '200' },
  'megatron-fsdp': without(filesOf('megatron-dist'), /metadata\.json|common\.pt/),
  'megatron-experts': {
    ...twice((step) => ({
      [`iter_0000${step}/mp_rank_00_000/model_optim_rng.pt`]: fixture('megatron-expert.pt'),
      [`iter_0000${step}/mp_rank_00_001/model_optim_rng.pt`]: fixture('megatron-expert.pt'),
    })),
    [TRACKER]: '200',
  },
  mics: {
    ...filesOf('deepspeed'),
    ...twice((step) => ({ [`global_step${step}/mp_rank_00_model_states.pt`]: fixture('mics-model.pt') })),
  },
  'accelerate-fsdp': twice((step) =>
    under(`checkpoint_${step}`, {
      'pytorch_model_fsdp_0_rank0.bin': weights,
      'pytorch_model_fsdp_0_rank1.bin': weights,
      'optimizer_0_rank0.bin': optimizer,
      'optimizer_0_rank1.bin': optimizer,
      'random_states_0.pkl': config,
      'random_states_1.pkl': config,
    }),
  ),
  'lightning-deepspeed': twice((step) => ({
    ...filesOf(`deepspeed/global_step${step}`, `epoch=0-step=${step}.ckpt/checkpoint`),
    [`epoch=0-step=${step}.ckpt/latest`]: 'checkpoint',
  })),
  'lightning-fsdp': twice((step) => ({
    ...filesOf(`dcp/step_${step}`, `epoch=0-step=${step}.ckpt`),
    [`epoch=0-step=${step}.ckpt/meta.pt`]: config,
  })),
  diffusers: twice((step) =>
    under(`checkpoint-${step}`, {
      'unet/config.json': '{}',
      'unet/diffusion_pytorch_model.safetensors': fixture('model.safetensors'),
      'optimizer.bin': optimizer,
      'random_states_0.pkl': config,
    }),
  ),
  keras: twice((step) => ({ [`model-${step}.keras`]: fixture('model.keras') })),
  'tensorflow-in-folders': twice((step) => ({
    [`step_${step}/variables/variables.index`]: fixture('tensorflow/ckpt-1.index'),
    [`step_${step}/variables/variables.data-00000-of-00001`]: fixture('tensorflow/ckpt-1.data-00000-of-00001'),
  })),
};

export const runOf = (name) => LAID_OUT[name] ?? filesOf(name);
