import type { Format, NameClaim } from '../format';
import { checkArchive } from '../zip/check';
import { checkTorchArchive, isScripted, isTorchArchive } from './archive';
import { describeCutArchive } from './cut-archive';
import { torchLoaderError } from './loader-error';
import { PICKLE_RECORD } from './open';
import { rebuildTorchArchive } from './rebuild';
import { sampleTorchFile } from './sample';
import { skimTorchFile } from './skim';
import { mapTorchArchive } from './tensor-map';

export const TORCH_CLAIM: NameClaim = { key: 'torch', format: 'torch', acceptsPickle: true };

/** The zip that `torch.save` has written since PyTorch 1.6. */
export const torch: Format = {
  name: 'torch',
  names: [
    { pattern: /\.(pt|pth\.tar)$/i, claim: TORCH_CLAIM },
    // Python's path files have this extension too.
    { pattern: /\.pth$/i, claim: { ...TORCH_CLAIM, key: 'torch-or-text', sharedWith: 'text' } },
    // So have TensorFlow's and MindSpore's checkpoints.
    { pattern: /\.ckpt$/i, claim: { ...TORCH_CLAIM, key: 'any-framework', sharedWith: 'framework' } },
    { pattern: /\.bin$/i, claim: { ...TORCH_CLAIM, key: 'likely', sharedWith: 'anything' } },
  ],
  sniff: ({ firstRecord }) => firstRecord !== undefined && PICKLE_RECORD.test(firstRecord.name),
  check: async (source, head, depth, formats) =>
    (depth === 'quick' && (await skimTorchFile(source, head.firstRecord))) ||
    checkArchive(torch, source, head, depth, formats),
  archive: {
    holds: (records) => isTorchArchive(records) && !isScripted(records),
    read: checkTorchArchive,
    describeCut: describeCutArchive,
  },
  loaderError: torchLoaderError,
  contents: mapTorchArchive,
  sample: sampleTorchFile,
  values: true,
  salvage: rebuildTorchArchive,
};

/** The zip that `torch.jit.save` writes: a model's code and weights, with the tensors first. */
export const torchScript: Format = {
  name: 'torchscript',
  // Only PyTorch's writer pads a header with an FB field.
  sniff: ({ firstRecord: first }) => !!first?.extra.includes('FB') && /^[^/]*\/(data\/\d+|extra\/.*)$/.test(first.name),
  check: (...args) => checkArchive(torchScript, ...args),
  archive: {
    holds: (records) => isTorchArchive(records) && isScripted(records),
    read: checkTorchArchive,
    describeCut: () => ({ facts: { parts: ['weights'] } }),
  },
  contents: mapTorchArchive,
};
