/** Writes checkpoints with the opcodes and the zip layout of `torch.save`, so that measuring needs no PyTorch. */
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { crc32 } from 'node:zlib';
import { importSource } from '../../scripts/import-source.js';

const { layOutZip } = await importSource('app/formats/torch/write/zip-writer.ts');

/** Finite floats, which are repeated to fill a tensor. */
const NOISE = randomBytes(2 ** 22).map((byte, at) => (at % 4 === 3 ? byte & 0xbf : byte));

function pickleOf({ tensors, floats, step }) {
  const [memo, parts] = [new Map(), []];
  const raw = (text) => parts.push(Buffer.from(text, 'latin1'));
  const int32 = (op, value) => (raw(op), parts.push(Buffer.from(Uint32Array.of(value).buffer)));
  const put = (key = memo.size) => int32('r', memo.set(key, memo.size).get(key));
  const shared = (key, write) => (memo.has(key) ? int32('j', memo.get(key)) : (write(), put(key)));
  const text = (value) => shared(`"${value}`, () => (int32('X', value.length), raw(value)));
  const global = (name) => shared(name, () => raw(`c${name}\n`));
  const closing = (ops) => [...ops].forEach((op) => (raw(op), put()));

  raw('\x80\x02}(');
  (text('step'), int32('J', step));
  (text('loss'), raw('G'), parts.push(Buffer.from(Float64Array.of(1000 / step).buffer).reverse()));
  (text('model'), raw('}('));
  for (let index = 0; index < tensors; index++) {
    (text(`layers.${index}.weight`), global('torch._utils\n_rebuild_tensor_v2'), raw('(('));
    (text('storage'),
      global('torch\nFloatStorage'),
      text(String(index)),
      text('cpu'),
      int32('J', floats),
      closing('t'));
    (raw('QK\0'), int32('J', floats), closing('\x85'), raw('K\x01'), closing('\x85'), raw('\x89'));
    (global('collections\nOrderedDict'), raw(')'), closing('RtR'));
  }
  raw('uu.');
  return Buffer.concat(parts);
}

function* fillerOf(length) {
  for (let left = length; left > 0; left -= NOISE.length) yield NOISE.subarray(0, left);
}

export function checkpointOf({ tensors = 300, floats = 2048, step = 100, checksum }) {
  const record = (name, content) => ({ name: `checkpoint/${name}`, content, crc: crc32(content) });
  const crc = checksum ?? [...fillerOf(4 * floats)].reduce((sofar, bytes) => crc32(bytes, sofar), 0);
  const storages = Array.from({ length: tensors }, (_, key) => ({
    name: `checkpoint/data/${key}`,
    content: { length: 4 * floats },
    crc,
  }));
  return layOutZip([
    record('data.pkl', pickleOf({ tensors, floats, step })),
    ...storages,
    record('version', Buffer.from('3\n')),
  ]);
}

const chunksOf = (segments) => segments.flatMap((one) => (Buffer.isBuffer(one) ? one : [...fillerOf(one.length)]));

export const bytesOf = (segments) => Buffer.concat(chunksOf(segments));

export function writeCheckpoint(path, segments) {
  const file = fs.openSync(path, 'w');
  for (const bytes of chunksOf(segments)) fs.writeFileSync(file, bytes);
  const yesterday = Date.now() / 1000 - 86_400;
  fs.futimesSync(file, yesterday, yesterday);
  fs.fsyncSync(file);
  fs.closeSync(file);
}
