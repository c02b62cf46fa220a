import type { Sample } from '../../model/facts';
import type { Source } from '../../model/files/source';
import { countElements } from '../tensors/flat-map';
import type { Tensor, TensorMap } from '../tensors/tensor-map';
import { assignParts, nameInNetwork, type NamedTensor } from './parts';
import { decodeFloats } from './scalars';

/** Takes a few of a file's weights, from the same places in every save of one network. */

const SAMPLE_VALUES = 1024;
/** Enough for those values in any floating-point type. */
export const SAMPLE_BYTES = 8 * SAMPLE_VALUES;
/** A tensor this much smaller than the largest, and than a sample, says too little. */
const NEGLIGIBLE_SHARE = 1 / 8;
const WINDOW_BYTES = 2 ** 15;
export const FIRST_WINDOW_BYTES = 2 ** 16;

/** The first matrix and the last. If the optimizer trains neither, also the first and the last that it does. */
export function chooseMatrices<T extends NamedTensor>(tensors: T[]): T[] {
  const parts = assignParts(tensors);
  const weights = tensors.filter((one) => parts.get(one) === 'weights' && /^(b?float|other)/.test(one.dtype ?? ''));
  const matrices = weights.filter(({ shape = [] }) => shape.length > 1);
  const countOf = ({ shape = [] }: T): number => countElements(shape);
  const candidates = matrices.length > 0 ? matrices : weights;
  const largest = candidates.reduce((most, one) => Math.max(most, countOf(one)), 0);
  const telling = candidates.filter((one) => countOf(one) >= Math.min(SAMPLE_VALUES, largest * NEGLIGIBLE_SHARE));
  const endsOf = (some: T[]): T[] => some.filter((_, index) => index === 0 || index === some.length - 1);
  const optimized = new Set(tensors.filter((one) => parts.get(one) === 'optimizer').map(({ shape }) => String(shape)));
  const isTrained = ({ shape }: T): boolean => optimized.has(String(shape));
  const ends = endsOf(telling);
  return ends.some(isTrained) ? ends : [...ends, ...endsOf(candidates.filter(isTrained))];
}

/** `readStart` gives the first `SAMPLE_BYTES` of a tensor's data, and its type where only the data says that. */
export async function sampleMatrices<T extends NamedTensor>(
  chosen: T[],
  readStart: (tensor: T) => Promise<{ bytes: Buffer; dtype?: string } | undefined>,
): Promise<Sample> {
  const matrices = new Map<string, Float32Array>();
  for (const tensor of chosen) {
    const start = await readStart(tensor);
    const count = Math.min(SAMPLE_VALUES, countElements(tensor.shape ?? []));
    const values = start && decodeFloats(start.dtype ?? tensor.dtype, start.bytes, count);
    if (values) matrices.set(`${nameInNetwork(tensor)} ${String(tensor.shape)}`, values);
  }
  return { matrices };
}

/** For a tensor that lies inside a pickle: a numpy array, or a storage that PyTorch has saved as a file within the file. */
export async function readInline(
  pickle: Source,
  { inline, dtype, shape }: Tensor,
): Promise<{ bytes: Buffer; dtype?: string } | undefined> {
  const read = async (from: number): Promise<Buffer> =>
    inline?.data?.subarray(from) ??
    (inline?.place ? pickle.read(inline.place.offset + from, SAMPLE_BYTES) : Buffer.of());
  const bytes = await read(0);
  if (dtype !== 'other') return { bytes };
  const type = /(Float|Double|Half|BFloat16)Storage/.exec(bytes.toString('latin1', 0, 512))?.[1];
  if (!type) return undefined;
  const itemBytes = type === 'Double' ? 8 : type === 'Float' ? 4 : 2;
  const start = (inline?.data?.length ?? inline?.place?.length ?? 0) - itemBytes * countElements(shape);
  return start > 0 ? { bytes: await read(start), dtype: type } : undefined;
}

/** The sample of any format that can map its tensors. */
export async function sampleByMap(source: Source, map: TensorMap | undefined): Promise<Sample | undefined> {
  if (!map || map.inflate || map.bigEndian) return undefined;
  return sampleMatrices(chooseMatrices(map.tensors), async (tensor) => {
    if (tensor.inline) return readInline(source, tensor);
    const block = map.blocks.find(({ key }) => key === tensor.keys[0]);
    const offset = block?.present && tensor.reach && block.offset + tensor.reach.start;
    return offset ? { bytes: await source.read(offset, SAMPLE_BYTES) } : undefined;
  });
}

/** Reads ahead, so that a header and the values behind it cost one request. */
export function inWindows(source: Source): Source {
  const windows: { offset: number; bytes: Buffer }[] = [];
  return {
    size: source.size,
    fill: (target, offset) => source.fill(target, offset),
    async read(offset, length) {
      const end = Math.min(offset + length, source.size);
      let window = windows.find((one) => one.offset <= offset && end <= one.offset + one.bytes.length);
      if (!window) {
        const bytes = await source.read(offset, Math.max(length, offset === 0 ? FIRST_WINDOW_BYTES : WINDOW_BYTES));
        // The head stays, and so does the window before this one.
        windows.splice(1, windows.length - 2);
        windows.push((window = { offset, bytes }));
      }
      return window.bytes.subarray(offset - window.offset, end - window.offset);
    },
  };
}
