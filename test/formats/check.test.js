import { describe, expect, test } from 'vitest';
import { bufferSource } from '../../app/model/files/source';
import { cut, fixture, flip, step } from '../support/fixtures.js';
import { checkFile } from '../support/registries.js';

const check = (bytes, depth = 'quick', claim = 'torch') => checkFile(bufferSource(Buffer.from(bytes)), claim, depth);

describe.each(['quick', 'deep'])('the %s check of a whole file', (depth) => {
  test.each([
    [
      'step_200.pt',
      {
        format: 'torch',
        checksums: true,
        facts: { step: 200, epoch: 2, parts: ['optimizer', 'scheduler', 'weights'], tensors: 16 },
      },
    ],
    ['weights.pt', { format: 'torch', facts: { parts: ['weights'], tensors: 4 } }],
    ['protocol4.pt', { format: 'torch', facts: { step: 300, parts: ['optimizer', 'scheduler', 'weights'] } }],
    ['no-crc.pt', { format: 'torch', checksums: false }],
    ['odd.pt', { format: 'torch', facts: { step: 42 } }],
    ['scripted.pt', { format: 'torchscript', facts: { parts: ['weights'] } }],
    [
      'legacy.pt',
      { format: 'torch-legacy', checksums: false, facts: { step: 300, parts: ['optimizer', 'scheduler', 'weights'] } },
    ],
    ['model.safetensors', { format: 'safetensors', facts: { step: 100, tensors: 4 } }],
    ['model.npz', { format: 'npz', facts: { step: 100 } }],
    ['model-deflated.npz', { format: 'npz', facts: { step: 100 } }],
    ...[0, 1, 2, 3, 4, 5].map((protocol) => [
      `model-protocol${protocol}.pkl`,
      { format: 'pickle', facts: { step: 100, metrics: { loss: 0.25 }, tensors: 4 } },
    ]),
  ])('says what %s holds', async (name, expected) => {
    expect(await check(fixture(name), depth)).toMatchObject({ verdict: 'whole', ...expected });
  });
});

test('a cut names the tensor, the expected size and the step', async () => {
  const finding = await check(cut(step(200), 0.45));
  expect(finding).toMatchObject({ verdict: 'torn', facts: { step: 200 } });
  expect(finding.reason).toMatch(/^Ends at [\d.]+ kB of about [\d.]+ kB, inside tensor \d+ of 16 \(\S+\)\.$/);
});

test('a flipped bit passes the quick check, and the deep one names its tensor', async () => {
  expect((await check(flip(step(100)))).verdict).toBe('whole');
  expect(await check(flip(step(100)), 'deep')).toMatchObject({
    verdict: 'corrupt',
    reason: expect.stringContaining('tensor model.0.weight'),
    onLoad: { outcome: 'loads-damage' },
  });
});

test('a zip that lacks a storage which its pickle names is torn', async () => {
  const renamed = step(100).toString('latin1').replaceAll('/data/15', '/data/99');
  expect(await check(Buffer.from(renamed, 'latin1'))).toMatchObject({
    verdict: 'torn',
    onLoad: { error: 'PytorchStreamReader failed locating file data/15: file not found' },
  });
});

test('the end record of a zip inside a tensor does not make a cut file whole', async () => {
  expect((await check(Buffer.concat([cut(step(200)), step(100)]))).verdict).toBe('torn');
});

test.each([
  ['nothing', '', 'torn', /^Empty/],
  ['zeros', Buffer.alloc(5000), 'torn', /All 5.0 kB are zeros/],
  ['a zeroed tail', Buffer.from(step(100)).fill(0, step(100).length - 900), 'torn', /are zeros/],
  [
    'an LFS pointer',
    'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 5000000\n',
    'corrupt',
    /git lfs pull/,
  ],
  ['a web page', '<!DOCTYPE html><title>Sign in</title>', 'corrupt', /web page.*Sign in/],
  ['gzip', Buffer.from('1f8b0800', 'hex'), 'unreadable', /gzip/],
  [
    'safetensors with more after it',
    Buffer.concat([fixture('model.safetensors'), Buffer.from('x')]),
    'corrupt',
    /1 byte/,
  ],
])("%s under a checkpoint's name", async (_, bytes, verdict, reason) => {
  expect(await check(bytes)).toMatchObject({ verdict, reason: expect.stringMatching(reason) });
});

test("without a checkpoint's name, only a checkpoint's content counts", async () => {
  expect(await check('', 'quick', 'none')).toBeUndefined();
  expect(await check(fixture('model.npz'), 'quick', 'none')).toBeUndefined();
  expect((await check(cut(step(100)), 'quick', 'none')).verdict).toBe('torn');
});
