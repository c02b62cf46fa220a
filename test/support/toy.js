/** A made-up format and framework, registered from outside the app. */
import { crc32 } from 'node:zlib';
import { FORMATS } from '../../app/formats';
import { FormatRegistry } from '../../app/formats/registry';
import { FRAMEWORKS } from '../../app/frameworks';
import { FrameworkRegistry } from '../../app/layout/registry';
import { corrupt, torn } from '../../app/model/finding';

const HEADER_BYTES = 16;

/** "TOY1", the step, the data's length and its CRC-32, and then float32 values. */
export function toyFile(step, values = [1, 2, 3, 4]) {
  const data = Buffer.from(Float32Array.from(values).buffer);
  return Buffer.concat([Buffer.from('TOY1'), Buffer.from(Uint32Array.of(step, data.length, crc32(data)).buffer), data]);
}

const toyFormat = {
  name: 'toy',
  // An extension that is otherwise never opened.
  names: [{ pattern: /\.toy\.db$/, claim: { key: 'toy', format: 'toy' } }],
  sniff: ({ bytes }) => bytes.length >= HEADER_BYTES && bytes.toString('latin1', 0, 4) === 'TOY1',
  async check(source, { bytes }, depth) {
    const facts = { parts: ['optimizer', 'weights'], tensors: 1, step: bytes.readUInt32LE(4) };
    if (source.size < HEADER_BYTES + bytes.readUInt32LE(8)) return torn('Its data is cut.', 'toy', facts);
    if (depth === 'deep' && crc32(await source.read(HEADER_BYTES, source.size)) !== bytes.readUInt32LE(12))
      return corrupt('Its data has changed.', 'toy', facts);
    return { verdict: 'whole', format: 'toy', depth, checksums: true, facts };
  },
  loaderError: () => 'ToyError: short read',
  async contents(source) {
    const length = (await source.read(0, HEADER_BYTES)).readUInt32LE(8);
    return {
      expectedSize: HEADER_BYTES + length,
      blocks: [{ key: 'w', offset: HEADER_BYTES, length, present: HEADER_BYTES + length <= source.size }],
      tensors: [
        {
          name: 'w',
          dtype: 'float32',
          shape: [length / 4],
          bytes: length,
          keys: ['w'],
          reach: { start: 0, end: length },
        },
      ],
      value: null,
    };
  },
  values: true,
};

const toyFramework = {
  pointer: (name) =>
    name === 'HEAD.txt' ? { read: (text) => `snap-${text}`, spell: (save) => save.slice(5) } : undefined,
  folder: {
    recognises: ({ name }) => /^snap-\d+$/.test(name),
    async inspect(checklist) {
      checklist.restartRule = { name: 'Toy', picks: 'pointer', pointerName: 'HEAD.txt' };
      for (const node of [0, 1]) await checklist.needTensors(`node${node}.toy.db`, { why: 'both nodes save one.' });
    },
  },
  ranks: [/node(\d+)\.toy/],
  messages: [
    {
      pattern: /ToyError/,
      rank: 'framework',
      meaning: 'A toy file is cut.',
      fits: ({ format, status }) => format === 'toy' && status === 'torn',
    },
  ],
};

export const toyFormats = new FormatRegistry([...FORMATS, toyFormat]);
export const toyFrameworks = new FrameworkRegistry([toyFramework, ...FRAMEWORKS], toyFormats);
