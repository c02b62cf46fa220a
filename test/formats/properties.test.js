import fc from 'fast-check';
import { expect, test } from 'vitest';
import yauzl from 'yauzl';
import { readDirectory } from '../../app/formats/zip/directory';
import { bufferSource } from '../../app/model/files/source';
import { fixture, step } from '../support/fixtures.js';
import { anyBytes, CHECKPOINTS, mutantsOf, readWithEveryReader } from '../support/inputs/mutations.js';
import { checkFile } from '../support/registries.js';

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

/** What yauzl alone makes of the bytes: their records, or its error. */
async function readWithYauzl(bytes) {
  const records = [];
  try {
    for await (const entry of (await yauzl.fromBufferPromise(bytes, { decodeStrings: false })).eachEntry()) {
      const { compressionMethod: method, crc32: crc, compressedSize, uncompressedSize: size } = entry;
      const name = entry.fileNameRaw.toString('latin1');
      records.push({ name, method, crc, compressedSize, size, headerOffset: entry.relativeOffsetOfLocalHeader });
    }
    return records;
  } catch (error) {
    return error;
  }
}

/** Whether the records lie apart and before the directory, and the directory lists them all and meets its end record. */
function isCoherent(bytes, records) {
  const end = bytes.lastIndexOf('PK\x05\x06', undefined, 'latin1');
  const end64 = bytes.lastIndexOf('PK\x06\x06', undefined, 'latin1');
  const [length, offset] = [bytes.readUInt32LE(end + 12), bytes.readUInt32LE(end + 16)];
  const isZip64 = end64 === end - 76 && bytes.toString('latin1', end - 20, end - 16) === 'PK\x06\x07';
  const fits = isZip64
    ? bytes.readBigUInt64LE(end - 12) === BigInt(end64) &&
      bytes.readBigUInt64LE(end64 + 48) === BigInt(offset) &&
      bytes.readBigUInt64LE(end64 + 40) === BigInt(end64 - offset)
    : offset + length === end;
  let at = offset;
  for (let count = 0; fits && count < records.length; count++)
    at += 46 + bytes.readUInt16LE(at + 28) + bytes.readUInt16LE(at + 30) + bytes.readUInt16LE(at + 32);
  const ordered = records.toSorted((a, b) => a.headerOffset - b.headerOffset);
  const lieApart = ordered.every(
    ({ headerOffset, name, compressedSize }, index) =>
      headerOffset + 30 + name.length + compressedSize <= (ordered[index + 1]?.headerOffset ?? offset),
  );
  return fits && at === (isZip64 ? end64 : end) && lieApart;
}

test('our walk of a zip directory agrees with yauzl, and each refusal by only one of them has a known reason', async () => {
  const counts = { same: 0, bothRefuse: 0, onlyWeRefuse: 0, onlyYauzlRefuses: 0 };
  const property = fc.asyncProperty(mutantsOf(['step_100.pt', 'scripted.pt', 'model.npz']), async (bytes) => {
    const [ours, theirs] = [await readDirectory(bufferSource(bytes)), await readWithYauzl(bytes)];
    const [weRefuse, theyRefuse] = [ours.outcome !== 'found', theirs instanceof Error];
    counts[weRefuse ? (theyRefuse ? 'bothRefuse' : 'onlyWeRefuse') : theyRefuse ? 'onlyYauzlRefuses' : 'same']++;
    // yauzl does not hold the directory against the file.
    if (weRefuse) expect(theyRefuse || !isCoherent(bytes, theirs)).toBe(true);
    // It minds bytes after the zip, which loaders ignore, and flags that only the deep check looks at.
    else if (theyRefuse) expect(theirs.message).toMatch(/comment length|multi-disk|encrypt|size mismatch/i);
    else expect(ours.records).toEqual(theirs);
  });
  await fc.assert(property, { seed: 2, numRuns: 3000 });
  expect(Math.min(...Object.values(counts))).toBeGreaterThan(0);
});
