import { cut, filesOf, fixture, step } from '../fixtures.js';
import { savesAt, stepsTo, tensor, training } from './trainings.js';

/** A crashed folder for each kind of fix, and for each kind of step that a fix can take. */
export const CRASHES = {
  restore: () => ({ 'model.pt': cut(step(200)), 'model.pt.bak': step(100) }),
  'promote, with its pointer': () => ({
    'step_100.pt': step(100),
    'step_200.pt.tmp.77': step(200),
    'latest_checkpoint.txt': 'step_100.pt\n',
  }),
  'promote inside a folder': () => ({
    ...filesOf('dcp'),
    'step_200/.metadata': null,
    'step_200/.metadata.tmp': fixture('dcp/step_200/.metadata'),
  }),
  replace: () => ({ 'step_200.pt': step(200), 'last.pt': cut(step(300)) }),
  'set aside a folder': () => ({
    ...filesOf('megatron'),
    'iter_0000200/mp_rank_01/model_optim_rng.pt': cut(step(200)),
  }),
  'repoint a link': () => ({ 'step_100.pt': step(100), 'latest.pt': { link: 'step_200.pt' } }),
  delete: () => ({ 'model.pt': step(200), 'model.pt.bak': step(100), 'model.pt.tmp.9': cut(step(300)) }),
};

/** Saves from step 100 to 800, which hold NaN from step 600 on. */
export const diverged = () => filesOf('../../../assets/sample/ablation-08');

/** The same, but the NaN is in a bias, which is never sampled. */
export function divergedUnseen() {
  const job = training();
  const model = (at) => ({ ...job.network(at), ...(at >= 600 && { 'layers.0.bias': tensor([12], () => NaN) }) });
  const saves = savesAt('step_#.pt', (at) => job.full(at, { model: model(at) }), stepsTo(800));
  return { ...saves, 'latest_checkpoint.txt': 'step_800.pt\n' };
}

/** A run whose newest save is cut. */
export const tornRun = (name = '.') => ({
  [`${name}/step_100.pt`]: step(100),
  [`${name}/step_200.pt`]: cut(step(200)),
});
