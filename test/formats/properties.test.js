import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkFile } from '../../app/formats/check';
import { bufferSource } from '../../app/formats/source';
import { Archive, unlessZipFault } from '../../app/formats/zip/archive';
import { readDirectory } from '../../app/formats/zip/directory';
import { fixture, step } from '../support/fixtures.js';
import { anyBytes, CHECKPOINTS, mutantsOf, readWithEveryReader } from '../support/mutations.js';

test.each(CHECKPOINTS)('%s, cut at any byte, is torn', async (name) => {
  const bytes = fixture(name);
  const claim = name.endsWith('.safetensors') ? 'safetensors' : 'torch';
  const wrong = [];
  for (let length = 0; length < bytes.length; length++) {
    const finding = await checkFile(bufferSource(bytes.subarray(0, length)), claim, 'quick');
    if (finding?.verdict !== 'torn') wrong.push([length, finding?.verdict, finding?.reason]);
  }
  expect(wrong.slice(0, 3)).toEqual([]);
});

test('a checkpoint whose tail is zeros from any byte is never whole', async () => {
  const bytes = step(100);
  const whole = [];
  for (let from = 0; from < bytes.findLastIndex(Boolean); from++) {
    const finding = await checkFile(bufferSource(Buffer.from(bytes).fill(0, from)), 'torch', 'quick');
    if (finding.verdict === 'whole') whole.push(from);
  }
  expect(whole).toEqual([]);
});

test('no bytes make a reader throw or go on reading, and every finding has a sentence', async () => {
  const property = fc.asyncProperty(anyBytes, async (bytes) => {
    for (const finding of await readWithEveryReader(bytes)) {
      if (finding && finding.verdict !== 'whole') expect(finding.reason).toMatch(/^[A-Z].*\.$/s);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('where both accept a zip, our walk of its directory gives the records that yauzl gives', async () => {
  let compared = 0;
  const property = fc.asyncProperty(mutantsOf(['step_100.pt', 'scripted.pt', 'model.npz']), async (bytes) => {
    const source = bufferSource(bytes);
    const directory = await readDirectory(source);
    if (directory.outcome !== 'found') return;
    const records = await Archive.open(source, directory)
      .then((archive) => archive.records())
      .catch(unlessZipFault);
    if (!records) return;
    compared++;
    expect(directory.records).toEqual(records);
  });
  await fc.assert(property, { seed: 2, numRuns: 1500 });
  expect(compared).toBeGreaterThan(100);
});
