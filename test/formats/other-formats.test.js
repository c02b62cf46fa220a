import path from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { unlessMalformed } from '../../app/formats/binary/damage';
import { crc32c } from '../../app/formats/digest/crc';
import { readManifest, readNode } from '../../app/formats/ocdbt/nodes';
import { dataReader } from '../../app/formats/tensorflow/data';
import { readIndex } from '../../app/formats/tensorflow/index-file';
import { readFileContents } from '../../app/contents/file-contents';
import { bufferSource } from '../../app/model/files/source';
import { builtInFormats } from '../../main/engine/formats';
import { cut, filesOf, fixture } from '../support/fixtures.js';
import { OTHER_FORMATS } from '../support/inputs/mutations.js';
import { valuesOf } from '../support/registries.js';

const check = (name, bytes = fixture(name), depth = 'quick') =>
  builtInFormats.check(bufferSource(bytes), builtInFormats.claimOf(path.basename(name)), depth);
const inspect = async (name, bytes = fixture(name)) =>
  readFileContents(bufferSource(bytes), builtInFormats.named((await check(name, bytes)).format), true);
const withFlip = (bytes, at) => Buffer.from(bytes).fill(bytes[at] ^ 1, at, at + 1);

test.each([
  [
    'model.keras',
    'keras',
    { parts: ['optimizer', 'weights'] },
    { name: 'layers/dense/vars/0', dtype: 'float32', shape: [5, 3] },
  ],
  [
    'model.weights.h5',
    'hdf5',
    { parts: ['optimizer', 'weights'], tensors: 8 },
    { name: 'layers/dense/vars/1', shape: [3], bytes: 12 },
  ],
  ['untrained.weights.h5', 'hdf5', { parts: ['weights'], tensors: 2 }, { name: 'layers/dense/vars/0' }],
  ['model-earliest.h5', 'hdf5', { tensors: 14 }, { name: 'layers/packed', dtype: 'int64', shape: [6, 10] }],
  ['model-latest.h5', 'hdf5', { parts: ['weights'] }, { name: 'layers/plain', dtype: 'float32', shape: [3] }],
  ['model.gguf', 'gguf', { tensors: 2 }, { name: 'output.weight', dtype: 'Q8_0', shape: [16, 32], bytes: 16 * 34 }],
  [
    'flax/checkpoint_200',
    'msgpack',
    { parts: ['optimizer', 'weights'], step: 200 },
    { name: 'params.kernel', shape: [12, 30] },
  ],
  [
    'tensorflow/ckpt-1.index',
    'tensorflow-index',
    { parts: ['optimizer', 'weights'], tensors: 4 },
    { name: 'kernel', shape: [20, 30] },
  ],
  [
    'stable-baselines/agent_200_steps.zip',
    'stable-baselines3',
    { parts: ['optimizer', 'weights'], step: 200 },
    { name: 'policy.q_net.q_net.0.weight', shape: [2, 4] },
  ],
])('%s is whole, and its tensors are listed', async (name, format, facts, tensor) => {
  expect(await check(name)).toMatchObject({ verdict: 'whole', format });
  expect(await check(name, undefined, 'deep')).toMatchObject({ verdict: 'whole', depth: 'deep', facts });
  expect((await inspect(name)).tensors).toContainEqual(expect.objectContaining({ ...tensor, state: 'whole' }));
});

test.each(OTHER_FORMATS)('%s, cut at any byte, is torn', async (name) => {
  const bytes = fixture(name);
  const wrong = [];
  for (let length = 0; length < bytes.length; length++) {
    const finding = await check(name, bytes.subarray(0, length));
    if (finding?.verdict !== 'torn') wrong.push([length, finding?.verdict, finding?.reason]);
  }
  expect(wrong.slice(0, 3)).toEqual([]);
});

test.each(['model.keras', 'model.gguf', 'flax/checkpoint_100', 'stable-baselines/agent_100_steps.zip'])(
  'the inspector shows what is left of a cut %s',
  async (name) => {
    const { tensors } = await inspect(name, cut(fixture(name), 0.9));
    expect(tensors.filter(({ state }) => state === 'whole').length).toBeGreaterThan(0);
  },
);

test.each([
  ['model.gguf', 'norm.weight'],
  ['model-earliest.h5', 'layers/plain'],
  ['model-user-block.h5', 'layers/plain'],
])('the NaN in %s is found', async (name, tensor) => {
  expect(await valuesOf(bufferSource(fixture(name)))).toMatchObject({ names: [tensor] });
});

test.each(['model.keras', 'stable-baselines/agent_100_steps.zip'])(
  'a flipped bit in %s needs the deep check',
  async (name) => {
    const { regions } = await inspect(name);
    const flipped = withFlip(fixture(name), regions[1].offset + regions[1].length - 1);
    expect((await check(name, flipped)).verdict).toBe('whole');
    expect(await check(name, flipped, 'deep')).toMatchObject({ verdict: 'corrupt', cause: 'checksum' });
  },
);

describe('HDF5', () => {
  const name = 'model.weights.h5';
  // A version 0 superblock records the file's length at byte 40.
  const recording = (length) =>
    Buffer.from(fixture(name))
      .fill(0, 40, 48)
      .fill(length / 256, 41, 42);

  test('a file that was never closed is torn, and one with bytes after its end is whole', async () => {
    expect(await check(name, recording(2048))).toMatchObject({
      verdict: 'torn',
      reason: expect.stringContaining('never closed'),
    });
    expect((await check(name, Buffer.concat([fixture(name), Buffer.from('more')]))).verdict).toBe('whole');
  });

  test('the newest superblock says when its writer is still at work', async () => {
    expect((await check('model-latest.h5', withFlip(fixture('model-latest.h5'), 11))).verdict).toBe('torn');
  });

  test('damage to a deep group needs the deep check', async () => {
    const damaged = withFlip(fixture(name), fixture(name).lastIndexOf('SNOD'));
    expect([(await check(name, damaged)).verdict, (await check(name, damaged, 'deep')).verdict]).toEqual([
      'whole',
      'corrupt',
    ]);
  });

  test("a file under a dataset's name is no checkpoint", async () => {
    expect(await check('images.h5', cut(fixture(name)))).toBeUndefined();
  });
});

describe('GGUF', () => {
  const bytes = fixture('model.gguf');

  test('a version or a tensor type that is not known is unreadable, never damaged', async () => {
    // After a tensor's name come its number of dimensions, the one dimension that this has, and its type.
    const typeAt = bytes.indexOf('norm.weight') + 'norm.weight'.length + 12;
    for (const at of [4, typeAt])
      expect((await check('model.gguf', Buffer.from(bytes).fill(99, at, at + 1))).verdict).toBe('unreadable');
  });

  test('a header that lists too much is refused', async () => {
    const count = 2_000_001;
    const header = Buffer.from(
      `474755460300000000${'00'.repeat(7)}01${'00'.repeat(7)}01${'00'.repeat(7)}610900000008000000`,
      'hex',
    );
    const strings = Buffer.alloc(8 + 8 * count);
    strings.writeUInt32LE(count);
    expect((await check('a.gguf', Buffer.concat([header, strings]))).reason).toContain('over the limit');
  });
});

describe('msgpack', () => {
  const bytes = fixture('flax/checkpoint_100');

  test('under any name, only a tree with an array is a checkpoint', async () => {
    expect((await check('anything', bytes)).verdict).toBe('whole');
    expect(await check('anything', Buffer.from('81a16101', 'hex'))).toBeUndefined();
  });

  test('zeros in place of its end, or bytes after it, are damage', async () => {
    expect(await check('checkpoint_1', Buffer.from(bytes).fill(0, 1000))).toMatchObject({
      verdict: 'torn',
      cause: 'zeros',
    });
    expect((await check('checkpoint_1', Buffer.concat([bytes, bytes]))).verdict).toBe('corrupt');
  });
});

describe('TensorFlow', () => {
  const [index, data] = ['index', 'data-00000-of-00001'].map((end) => fixture(`tensorflow/ckpt-2.${end}`));
  const checkData = async (bytes, depth) =>
    (await dataReader((await readIndex(bufferSource(index))).data.variables).read(bufferSource(bytes), depth)).finding;

  test('a data file is whole by its index, and gives its step', async () => {
    expect(await checkData(data, 'deep')).toMatchObject({ verdict: 'whole', checksums: true, facts: { step: 200 } });
  });

  test('any cut of a data file is torn, and any flipped bit fails the deep check', async () => {
    const property = fc.asyncProperty(fc.nat(data.length - 1), async (at) => {
      expect((await checkData(data.subarray(0, at), 'quick')).verdict).toBe('torn');
      expect((await checkData(withFlip(data, at), 'deep')).verdict).toBe('corrupt');
    });
    await fc.assert(property, { seed: 5, numRuns: 400 });
  });

  test('any flipped bit before the footer of an index is found', async () => {
    for (let at = 0; at < index.length - 48; at++)
      expect((await readIndex(bufferSource(withFlip(index, at)))).finding.verdict).toBe('corrupt');
  });
});

describe('OCDBT', () => {
  const files = filesOf('ocdbt');
  const bytesOf = ({ file, offset, length }) => files[file].subarray(offset, offset + length);
  const [root] = readManifest(files['manifest.ocdbt']);

  test('a tree with inner nodes leads to every value', () => {
    const valuesUnder = (extent) =>
      extent.base === undefined ? [bytesOf(extent)] : readNode(bytesOf(extent), extent.base).flatMap(valuesUnder);
    expect(readNode(bytesOf(root), '').every(({ base }) => base !== undefined)).toBe(true);
    const values = valuesUnder(root).sort(Buffer.compare);
    expect(values).toEqual(Array.from({ length: 40 }, (_, number) => Buffer.alloc(10, number + 1)));
  });

  test('no body under a right checksum makes a reader fail in another way', () => {
    const framed = (magic, isCompressed, body) => {
      const bytes = Buffer.concat([
        Buffer.from(magic, 'hex'),
        Buffer.alloc(9),
        Buffer.of(isCompressed),
        body,
        Buffer.alloc(4),
      ]);
      bytes.writeUInt32LE(bytes.length, 4);
      bytes.writeUInt32LE(crc32c(bytes.subarray(0, -4)), bytes.length - 4);
      return bytes;
    };
    const compressed = bytesOf(root).subarray(14, -4);
    const property = fc.property(
      fc.uint8Array({ max: 5, maxLength: 60 }),
      fc.nat(compressed.length - 1),
      (body, at) => {
        for (const read of [
          () => readNode(framed('0cdb20de', 0, body), ''),
          () => readNode(framed('0cdb20de', 1, withFlip(compressed, at)), ''),
          () => readManifest(framed('0cdb3a2a', 0, body)),
        ]) {
          try {
            expect(read()).toBeInstanceOf(Array);
          } catch (error) {
            unlessMalformed(error);
          }
        }
      },
    );
    fc.assert(property, { seed: 6, numRuns: 500 });
  });
});
