import type { Source } from '../../model/files/source';
import type { BlockReader } from '../binary/block-reader';
import { countElements } from './flat-map';
import type { Block, Tensor } from './tensor-map';

/** The most of a view that is put in order in memory, and the most that one read takes in for it. */
const [SLAB_BYTES, WINDOW_BYTES] = [2 ** 25, 2 ** 23];

/** Whether its values lie row after row, with nothing between them. */
export function isContiguous({ shape, strides }: Tensor): boolean {
  if (!strides || shape.includes(0)) return true;
  return shape.every((length, axis) => length === 1 || strides[axis] === countElements(shape.slice(axis + 1)));
}

/** Whether `tensorBytes` can give its values. */
export function isDense({ reach, isSpecial, shape, strides = [] }: Tensor, block: Block | undefined): block is Block {
  const isSound = [...shape, ...strides, reach?.start ?? -1].every(
    (count) => Number.isSafeInteger(count) && count >= 0,
  );
  return isSound && !isSpecial && block?.present === true && (reach?.end ?? Infinity) <= block.length;
}

/** A box of a tensor's values: its lengths, and where it starts in the file and in what is being filled. */
interface Box {
  shape: number[];
  from: number;
  to: number;
}

/** In bytes, for each axis. */
interface Steps {
  from: number[];
  to: number[];
  item: number;
}

function halve({ shape, from, to }: Box, axis: number, steps: Steps): [Box, Box] {
  const first = Math.floor((shape[axis] ?? 0) / 2);
  return [
    { shape: shape.with(axis, first), from, to },
    {
      shape: shape.with(axis, (shape[axis] ?? 0) - first),
      from: from + first * (steps.from[axis] ?? 0),
      to: to + first * (steps.to[axis] ?? 0),
    },
  ];
}

async function fill(source: Source, target: Buffer, box: Box, steps: Steps): Promise<void> {
  const spans = box.shape.map((length, axis) => (length - 1) * (steps.from[axis] ?? 0));
  const span = spans.reduce((sum, one) => sum + one, steps.item);
  if (span > WINDOW_BYTES) {
    for (const half of halve(box, spans.indexOf(Math.max(...spans)), steps)) await fill(source, target, half, steps);
    return;
  }
  const window = await source.read(box.from, span);
  const copy = (axis: number, from: number, to: number): void => {
    const [length = 1, fromStep = 0, toStep = 0] = [box.shape[axis], steps.from[axis], steps.to[axis]];
    for (let index = 0; index < length; index++, from += fromStep, to += toStep) {
      if (axis + 1 < box.shape.length) copy(axis + 1, from, to);
      else for (let byte = 0; byte < steps.item; byte++) target[to + byte] = window[from + byte] as number;
    }
  };
  copy(0, 0, box.to);
}

async function* gather(source: Source, box: Box, steps: Steps): AsyncGenerator<Buffer> {
  const bytes = countElements(box.shape) * steps.item;
  if (bytes > SLAB_BYTES) {
    const outermost = box.shape.findIndex((length) => length > 1);
    for (const half of halve(box, outermost, steps)) yield* gather(source, half, steps);
    return;
  }
  const slab = Buffer.allocUnsafe(bytes);
  await fill(source, slab, { ...box, to: 0 }, steps);
  yield slab;
}

/** A dense tensor's values, row after row, whatever view of its block it is. A chunk is valid until the next is asked for. */
export function tensorBytes(source: Source, reader: BlockReader, tensor: Tensor, block: Block): AsyncGenerator<Buffer> {
  const { shape, strides = [], bytes, reach } = tensor;
  const from = block.offset + (reach?.start ?? 0);
  if (isContiguous(tensor)) return reader.chunks(from, from + bytes);
  const item = bytes / countElements(shape);
  const to = shape.map((_, axis) => item * countElements(shape.slice(axis + 1)));
  return gather(source, { shape, from, to: 0 }, { item, from: strides.map((stride) => stride * item), to });
}
