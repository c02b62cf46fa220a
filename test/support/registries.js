import { searchValues } from '../../app/formats/tensors/values';
import { builtInFormats } from '../../main/engine/formats';

/** A name for each kind of claim that the tests use. */
const NAMES = {
  torch: 'a.pt',
  safetensors: 'a.safetensors',
  likely: 'model.bin',
  'torch-or-text': 'a.pth',
  'any-framework': 'a.ckpt',
  none: 'a',
};

export const checkFile = (source, claim, depth) =>
  builtInFormats.check(source, builtInFormats.claimOf(NAMES[claim]), depth);

export const tensorMapOf = async (source) => (await builtInFormats.identify(source))?.contents?.(source);

export const valuesOf = async (source) => searchValues(source, await builtInFormats.identify(source));
