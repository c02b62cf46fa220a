import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { countSpecial } from '../../app/formats/digest/floats';
import { digestStretches } from '../../app/formats/digest/stretches';
import { bufferSource } from '../../app/model/files/source';
import { fix, scan, scanned } from '../support/engine.js';
import { filesOf, fixture } from '../support/fixtures.js';
import { folder } from '../support/folders.js';
import { diverged, divergedUnseen } from '../support/inputs/crashes.js';
import { valuesOf } from '../support/registries.js';

const WIDE = ['float64', 'float32', 'float16', 'bfloat16'];
const NARROW = ['float8_e4m3fn', 'float8_e5m2'];

test.each([
  ['values.pt', [...WIDE, ...NARROW, 'float8_e4m3fnuz', 'float8_e5m2fnuz'], 10],
  ['values.safetensors', [...WIDE, ...NARROW], 10],
  ['values-legacy.pt', WIDE, 8],
])('in %s, each tensor with a NaN is named, and infinities are only counted', async (name, types, infinite) => {
  const values = await valuesOf(bufferSource(fixture(name)));
  expect([values.names.sort(), values.infinite]).toEqual([types.map((type) => `nan.${type}`).sort(), infinite]);
});

test.each([
  ['float32', Float32Array],
  ['float64', Float64Array],
])("the count for %s is the language's own, at any alignment", (type, Floats) => {
  const numbers = fc.array(fc.oneof(fc.double(), fc.constantFrom(NaN, Infinity, -Infinity)), { maxLength: 30 });
  const property = fc.property(numbers, fc.nat(3), (given, shift) => {
    const floats = Floats.from(given);
    const bytes = Buffer.concat([Buffer.alloc(shift), Buffer.from(floats.buffer)]).subarray(shift);
    expect(countSpecial(bytes, type)).toEqual({
      nan: floats.filter(Number.isNaN).length,
      infinite: floats.filter((one) => Math.abs(one) === Infinity).length,
    });
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});

test('a CRC that is put together from blocks is the CRC of the whole', async () => {
  const bytes = Buffer.alloc(9_000_000, 'a pattern whose length is prime');
  const stretches = [
    [3, 100],
    [103, 0],
    [200, 6_500_001],
    [6_500_300, 2_499_700],
  ].map(([offset, length]) => ({ offset, length }));
  const digests = await digestStretches(bufferSource(bytes), stretches);
  expect(digests.map(({ crc }) => crc)).toEqual(
    stretches.map(({ offset, length }) => zlib.crc32(bytes.subarray(offset, offset + length))),
  );
});

test("a distributed checkpoint's tensors are searched too", async () => {
  const root = folder(filesOf('dcp-diverged'));
  const report = await scan(root, { values: true });
  expect(report.item('step_100')).toMatchObject({
    status: 'healthy',
    warnings: ['weights-only', 'non-finite'],
    nanTensors: ['weight'],
  });
});

test('bisection reads a few saves, and the rollback is offered but never applied unasked', async () => {
  const root = folder(diverged());
  const session = await scanned(root);
  expect(await session.findLastFinite({ run: '.' })).toBe(
    'step_500.pt is the last finite save, and step_600.pt holds NaN. 4 saves had to be read.',
  );
  expect(await session.report()).toMatchObject({
    runs: [{ lastFinite: 'step_500.pt', state: 'attention', restart: { outcome: 'loads-damage' } }],
    fixes: ['roll-back', 'accept'].map((kind) => ({ kind, recommended: false })),
  });
  expect((await fix(root, { values: true })).outcomes).toEqual([]);
});

test('a copy of the newest save under a fixed name is searched too', async () => {
  const saves = diverged();
  const root = folder({ ...saves, 'last.pt': saves['step_800.pt'] });
  for (const name of ['last.pt', 'step_800.pt']) fs.utimesSync(path.join(root, name), 1.7e9, 1.7e9);
  const session = await scanned(root);
  await session.findLastFinite({ run: '.' });
  expect((await session.report()).runs).toMatchObject([
    { lastFinite: 'step_500.pt', state: 'attention', restart: { outcome: 'loads-damage' } },
  ]);
});

test('NaN in an older save casts doubt on the resume point, until that has been searched', async () => {
  const saves = diverged();
  const session = await scanned(
    folder({ ...saves, 'latest_checkpoint.txt': null, 'step_900.pt': saves['step_100.pt'] }),
  );
  await session.deepCheck({ items: ['step_600.pt'], values: true });
  expect((await session.report()).runs).toMatchObject([
    { state: 'attention', detail: expect.stringContaining('It may hold NaN, since step_600.pt does.') },
  ]);
  expect(await session.findLastFinite({ run: '.' })).toBe('step_900.pt, the resume point, holds no NaN.');
  expect(await session.report()).toMatchObject({ runs: [{ state: 'ready' }], fixes: [] });
});

test('for NaN that no sample shows, no rollback is offered past saves that may be finite', async () => {
  const session = await scanned(folder(divergedUnseen()));
  await session.deepCheck({ items: ['step_100.pt', 'step_800.pt'], values: true });
  expect(await session.report()).toMatchObject({
    runs: [{ lastFinite: undefined, lastSound: undefined, state: 'attention' }],
    fixes: [{ kind: 'accept' }],
  });
  await session.findLastFinite({ run: '.' });
  expect((await session.report()).fixes[0]).toMatchObject({
    kind: 'roll-back',
    items: ['step_800.pt', 'step_700.pt', 'step_600.pt'],
  });
});
