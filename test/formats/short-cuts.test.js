import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readBySkimming, readInFull } from '../../app/formats/dcp/metadata';
import { torch } from '../../app/formats/torch';
import { skimTorchFile, skimWholeFile } from '../../app/formats/torch/skim';
import { checkArchive } from '../../app/formats/zip/check';
import { readLocalHeader } from '../../app/formats/zip/local-header';
import { bufferSource } from '../../app/model/files/source';
import { Disk } from '../../app/storage/disk';
import { builtInFormats } from '../../main/engine/formats';
import { bytesOf, checkpointOf } from '../bench/checkpoints.js';
import { fixture } from '../support/fixtures.js';
import { scratch } from '../support/folders.js';
import { mutantsOf } from '../support/inputs/mutations.js';
import { checkFile } from '../support/registries.js';

function inMemory(given) {
  const bytes = Buffer.from(new Uint8Array(given).buffer);
  return { ...bufferSource(bytes), peek: (offset, length) => bytes.subarray(offset, offset + length) };
}

/** The skim answers at once for a loaded file like an earlier one, and otherwise with a promise, learning as it goes. */
async function everyWay(source) {
  const firstRecord = await readLocalHeader(source, 0);
  const skimLoaded = async () => {
    const answer = skimTorchFile(source, firstRecord);
    return answer instanceof Promise ? void (await answer) : answer;
  };
  const before = await skimLoaded();
  const skimmed = await skimTorchFile({ size: source.size, read: (...range) => source.read(...range) }, firstRecord);
  const general = () => checkArchive(torch, source, { firstRecord }, 'quick', builtInFormats);
  return { before, skimmed, after: await skimLoaded(), general };
}

test('whatever a short cut calls whole, the general check describes in the same words', async () => {
  const counts = { before: 0, skimmed: 0, after: 0 };
  // With no checksums, an edit to the pickle reaches the comparison with the patterns of earlier files.
  const names = ['step_100.pt', 'step_200.pt', 'odd.pt', 'protocol4.pt', 'no-crc.pt', 'no-crc.pt', 'no-crc.pt'];
  const files = fc.oneof(mutantsOf(names), { weight: 1, arbitrary: fc.constantFrom(...names).map(fixture) });
  const property = fc.asyncProperty(files, async (bytes) => {
    const { general, ...ways } = await everyWay(inMemory(bytes));
    for (const [way, finding] of Object.entries(ways).filter(([, found]) => found)) {
      counts[way]++;
      expect(finding).toEqual(await general());
    }
  });
  await fc.assert(property, { seed: 4, numRuns: 4000 });
  expect(Math.min(...Object.values(counts))).toBeGreaterThan(500);
});

test("the third save of a run is known by the first one's pickle, and has its own step and loss", async () => {
  const save = (step) => everyWay(inMemory(bytesOf(checkpointOf({ tensors: 7, floats: 5, step }))));
  await save(100);
  await save(200);
  expect((await save(400)).before.facts).toEqual({
    keys: 'step loss model',
    parts: ['weights'],
    signature: (await save(100)).before.facts.signature,
    outline: expect.any(String),
    tensors: 7,
    step: 400,
    metrics: { loss: 2.5 },
  });
});

test('a file over 4 GiB is skimmed too, unless its zip64 field makes a tensor too short', async () => {
  const root = scratch();
  const floats = 2 ** 30 + 4;
  const file = fs.openSync(path.join(root, 'huge.pt'), 'w+');
  let size = 0;
  // The tensors are holes.
  const segments = checkpointOf({ tensors: 2, floats, checksum: 1 });
  for (const segment of segments) {
    if (Buffer.isBuffer(segment)) fs.writeSync(file, segment, 0, segment.length, size);
    size += segment.length;
  }
  const check = () =>
    new Disk(root, 30).withFile('huge.pt', {}, async (source) => {
      const { skimmed, general } = await everyWay(source);
      return { skimmed, general: await general() };
    });

  const whole = await check();
  expect(whole.general).toMatchObject({ verdict: 'whole', facts: { tensors: 2 } });
  expect(whole.skimmed).toEqual(whole.general);

  const sizes = (bytes) => Buffer.from(BigUint64Array.of(BigInt(bytes), BigInt(bytes)).buffer);
  const tail = Buffer.alloc(1000);
  fs.readSync(file, tail, 0, tail.length, size - tail.length);
  fs.writeSync(file, sizes(4 * floats - 1), 0, 16, size - tail.length + tail.lastIndexOf(sizes(4 * floats)));
  fs.closeSync(file);
  expect(await check()).toMatchObject({ skimmed: undefined, general: { verdict: 'corrupt' } });
});

test('a safetensors file passes for an earlier one only with the same header and the same size', async () => {
  const bytes = fixture('model.safetensors');
  const check = (some) => checkFile(bufferSource(some), 'safetensors', 'quick');
  const first = await check(bytes);
  expect(first.verdict).toBe('whole');
  expect(await check(bytes)).toEqual(first);
  expect((await check(bytes.subarray(0, -1))).verdict).toBe('torn');
  expect((await check(Buffer.concat([bytes, Buffer.of(0)]))).verdict).toBe('corrupt');
  const retyped = Buffer.from(bytes);
  retyped.write('F16', bytes.indexOf('F32'));
  expect((await check(retyped)).verdict).toBe('corrupt');
});

const UNLIKE = ['save', 'framed', 'sample'].flatMap((kind) => [0, 1, 2].map((index) => `unlike/${kind}_${index}.pt`));

test('so it does for saves that differ in their strings, their numbers and their sizes', async () => {
  let skimmed = 0;
  const files = fc.oneof(mutantsOf(UNLIKE), fc.constantFrom(...UNLIKE).map(fixture));
  const property = fc.asyncProperty(files, async (bytes) => {
    const { general, ...ways } = await everyWay(inMemory(bytes));
    skimmed += Number(ways.skimmed !== undefined);
    for (const finding of Object.values(ways).filter(Boolean)) expect(finding).toEqual(await general());
  });
  await fc.assert(property, { seed: 5, numRuns: 3000 });
  expect(skimmed).toBeGreaterThan(1500);
});

test('a save with a longer path of its own, or a larger sample, is known without being read', async () => {
  for (const name of UNLIKE.filter((one) => !one.includes('_2'))) await everyWay(inMemory(fixture(name)));
  expect(skimWholeFile(fixture('unlike/framed_2.pt'), 'quick').facts).toMatchObject({ step: 70_000, tensors: 1 });
  expect(skimWholeFile(fixture('unlike/sample_2.pt'), 'quick').facts).toMatchObject({ parts: [], tensors: 1 });
});

test('whatever the deep check in memory calls whole, the general deep check does', async () => {
  let whole = 0;
  const names = ['step_100.pt', 'no-crc.pt', 'unlike/sample_1.pt'];
  const property = fc.asyncProperty(mutantsOf(names), async (bytes) => {
    await everyWay(inMemory(bytes));
    const finding = skimWholeFile(bytes, 'deep');
    if (!finding) return;
    whole++;
    const source = bufferSource(bytes);
    const firstRecord = await readLocalHeader(source, 0);
    expect(finding).toEqual(await checkArchive(torch, source, { firstRecord }, 'deep', builtInFormats));
  });
  await fc.assert(property, { seed: 6, numRuns: 4000 });
  expect(whole).toBeGreaterThan(200);
});

test("whatever is skimmed from a distributed checkpoint's metadata, the general reader finds too", async () => {
  const counts = {};
  const plainly = ({ finding, data }) => [
    finding,
    [...(data?.files ?? [])].map(([name, spans]) => [name, spans.all(), spans.hash()]),
  ];
  const names = ['dcp/step_100/.metadata', '../../../assets/sample/moe-pretrain/step-200/.metadata'];
  const property = fc.asyncProperty(
    fc.oneof({ weight: 30, arbitrary: mutantsOf(names) }, fc.constantFrom(...names).map(fixture)),
    async (bytes) => {
      const skimmed = await readBySkimming(bufferSource(bytes));
      if (!skimmed) return;
      counts[skimmed.finding.verdict] = (counts[skimmed.finding.verdict] ?? 0) + 1;
      expect(plainly(skimmed)).toEqual(plainly(await readInFull(bufferSource(bytes))));
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 3000 });
  expect(Math.min(counts.whole, counts.torn, counts.corrupt)).toBeGreaterThan(100);
});
