import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { BlockReader } from '../formats/binary/block-reader';
import { decodeFloats } from '../formats/facts/scalars';
import { countElements } from '../formats/tensors/flat-map';
import { isContiguous, isDense, tensorBytes } from '../formats/tensors/tensor-bytes';
import { groupBy } from '../model/collections';
import { childPath, parentPath } from '../model/files/paths';
import type { Source } from '../model/files/source';
import type { Comparison } from '../model/results/inspection';
import type { Disk } from '../storage/disk';
import type { ReadControl } from '../storage/io/file-source';
import { countOf, listOf } from '../text/wording';
import { withSpan } from './distributed';
import type { ListedTensor } from './file-contents';
import { pairOff } from './renames';
import type { SaveContents, SavedTensor, SaveFile } from './save-reader';

const [MOST_SAMPLED, SAMPLE_VALUES] = [32, 1024];

export interface Side {
  disk: Disk;
  save: SaveContents;
}

type Pair = [a: SavedTensor, b: SavedTensor];

const isWeight = ({ part }: SavedTensor): boolean => part === 'weights';
const layoutOf = ({ dtype, shape }: SavedTensor): Pick<SavedTensor, 'dtype' | 'shape'> => ({ dtype, shape });

function matchTensors(
  a: SavedTensor[],
  b: SavedTensor[],
): Pick<Comparison, 'onlyInA' | 'onlyInB' | 'prefixes'> & { pairs: Pair[] } {
  const [inA, inB] = [a, b].map((own) => new Map(own.map((tensor) => [tensor.name, tensor]))) as [
    Map<string, SavedTensor>,
    Map<string, SavedTensor>,
  ];
  const [spare, wanted] = [a.filter(({ name }) => !inB.has(name)), b.filter(({ name }) => !inA.has(name))];
  const found = pairOff(...([spare, wanted].map((own) => own.map(({ name }) => name)) as [string[], string[]]));
  // Two models that share a layer's name by chance are not one model in two wrappers.
  const fewest = Math.min(...[spare, wanted].map((own) => own.filter(isWeight).length));
  const isWrapped =
    found.pairs.size > 0 && found.pairs.size >= fewest * 0.75 && found.renames.length * 2 <= found.pairs.size + 1;
  const partners = isWrapped ? found.pairs : new Map<string, string>();
  const [example] = partners;
  const taken = new Set(partners.values());
  return {
    onlyInA: spare.map(({ name }) => name).filter((name) => !partners.has(name)),
    onlyInB: wanted.map(({ name }) => name).filter((name) => !taken.has(name)),
    prefixes: example && { renames: found.renames, tensors: partners.size, a: example[0], b: example[1] },
    pairs: a.flatMap((tensor): Pair[] => {
      const partner = inB.get(partners.get(tensor.name) ?? tensor.name);
      return partner ? [[tensor, partner]] : [];
    }),
  };
}

function compareScalars(a: SaveContents, b: SaveContents): Comparison['scalars'] {
  const [inA, inB] = [new Map(a.scalars), new Map(b.scalars)];
  // Only a pickle's tensors of one element are among its values, and all tensors are compared anyway.
  const tensors = new Set([...a.tensors, ...b.tensors].map(({ name }) => name));
  // Safetensors' note of the library that wrote it is nothing that was saved.
  const isMark = (name: string): boolean =>
    name === 'format' && (inA.get(name) ?? inB.get(name)) === 'pt' && inA.has(name) !== inB.has(name);
  return [...new Set([...inA.keys(), ...inB.keys()])]
    .filter(
      (name) =>
        !(tensors.has(name) && inA.has(name) !== inB.has(name)) &&
        !isMark(name) &&
        !isDeepStrictEqual(inA.get(name), inB.get(name)),
    )
    .map((name) => ({ name, a: inA.get(name), b: inB.get(name) }));
}

/** The values that start its first row, which is all that a piece of a sharded tensor shares with the whole. */
async function readStart(
  source: Source,
  tensor: ListedTensor | undefined,
  isPiece: boolean,
): Promise<Float32Array | undefined> {
  if (!tensor || !isDense(tensor, tensor.block) || !isContiguous(tensor)) return undefined;
  const count = Math.min(SAMPLE_VALUES, isPiece ? (tensor.shape.at(-1) ?? 1) : countElements(tensor.shape));
  return decodeFloats(
    tensor.dtype,
    await source.read(tensor.block.offset + (tensor.reach?.start ?? 0), 8 * count),
    count,
  );
}

function sampleOf({ disk }: Side, tensor: SavedTensor): Promise<Float32Array | undefined> {
  if (tensor.span) return withSpan(disk, tensor.span, (piece, source) => readStart(source, piece?.tensors[0], true));
  return disk.inFlight(() => disk.withFile(tensor.file.path, {}, (source) => readStart(source, tensor, false)));
}

async function measureMove(
  sides: [Side, Side],
  pairs: Pair[],
): Promise<{ moved: Comparison['moved']; changed: Pair[] }> {
  const weights = pairs.filter(
    ([a, b]) => isWeight(a) && isWeight(b) && /float/.test(a.dtype) && String(a.shape) === String(b.shape),
  );
  const matrices = weights.filter(([{ shape }]) => shape.length > 1);
  const candidates = matrices.length > 0 ? matrices : weights;
  const chosen = candidates.filter((_, index) => index % Math.ceil(candidates.length / MOST_SAMPLED) === 0);
  const samples = await Promise.all(
    chosen.map((pair) => Promise.all(pair.map((tensor, side) => sampleOf(sides[side] as Side, tensor)))),
  );

  const changed: Pair[] = [];
  let [sampled, apart, own, other, shared] = [0, 0, 0, 0, 0];
  for (const [index, [a, b]] of samples.entries()) {
    if (!a || !b) continue;
    sampled++;
    const both = a.subarray(0, b.length);
    if (both.some((x, at) => !Object.is(x, b[at]))) changed.push(chosen[index] as Pair);
    both.forEach((x, at) => {
      const y = b[at] as number;
      // A mask's infinities, and NaN in both, say nothing of a move.
      if (Object.is(x, y) && !Number.isFinite(x)) return;
      [apart, own, other, shared] = [apart + (x - y) ** 2, own + x * x, other + y * y, shared + x * y];
    });
  }
  const finite = (value: number): number | null => (Number.isFinite(value) ? value : null);
  const figures = {
    distance: finite(apart && Math.sqrt(apart / own)),
    correlation: finite(shared / Math.sqrt(own * other)),
  };
  return { moved: sampled > 0 ? { ...figures, sampled, unchanged: sampled - changed.length } : undefined, changed };
}

/** The CRC that its file gives for it, if it is all of its block. */
const recordedCrcOf = (tensor: SavedTensor): number | undefined =>
  isContiguous(tensor) && tensor.bytes === tensor.block?.length ? tensor.block.crc : undefined;

async function hashOf(chunks: AsyncIterable<Buffer>): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest('hex');
}

/** Of a file, or for a distributed checkpoint's metadata, of the shards beside it. */
async function hashWhole(disk: Disk, { path, format }: SaveFile, control: ReadControl): Promise<string> {
  const folder = parentPath(path);
  const beside =
    format === 'dcp-metadata' &&
    [...(await disk.list(folder)).entries].filter(([name, kind]) => kind !== 'folder' && !name.includes('.metadata'));
  const hashes: string[] = [];
  for (const one of beside ? beside.map(([name]) => childPath(folder, name)).sort() : [path])
    hashes.push(await disk.withFile(one, control, (source) => hashOf(new BlockReader(source).chunks(0, source.size))));
  return hashes.join();
}

/** `isOwn` is false where a tensor's values cannot be read alone, and its file stands in for it. */
type Digests = Map<SavedTensor, { hash: string; isOwn: boolean }>;

async function digestValues({ disk }: Side, tensors: SavedTensor[], control: ReadControl): Promise<Digests> {
  const digests: Digests = new Map();
  for (const [file, own] of groupBy(tensors, (tensor) => tensor.file)) {
    let whole: string | undefined;
    await disk.withFile(file.path, control, async (source) => {
      const reader = new BlockReader(source);
      for (const tensor of own.toSorted((a, b) => (a.block?.offset ?? 0) - (b.block?.offset ?? 0))) {
        const chunks = isDense(tensor, tensor.block) && tensorBytes(source, reader, tensor, tensor.block);
        const hash = chunks
          ? await hashOf(chunks)
          : (tensor.inline?.data?.toString('hex') ?? (whole ??= await hashWhole(disk, file, control)));
        digests.set(tensor, { hash, isOwn: hash !== whole });
      }
    });
  }
  return digests;
}

function omissionsOf({ omissions, tensors }: SaveContents, side: string): string[] {
  const lost = tensors.filter(({ state }) => state !== 'whole').map(({ name }) => name);
  const damage = `${countOf(lost.length, 'tensor is', 'tensors are')} cut off or damaged: ${listOf(lost, 2)}.`;
  return [...omissions, ...(lost.length > 0 ? [damage] : [])].map((text) => `In ${side}, ${text}`);
}

/** Two saves are called the same only once every value has been read. Any difference that shows sooner spares that. */
export async function compareSaves(a: Side, b: Side, control: ReadControl): Promise<Comparison> {
  const { pairs, ...names } = matchTensors(a.save.tensors, b.save.tensors);
  const isAlike = ([x, y]: Pair): boolean => isDeepStrictEqual(layoutOf(x), layoutOf(y));
  const alike = pairs.filter(isAlike);
  const reshaped = pairs
    .filter((pair) => !isAlike(pair))
    .map(([x, y]) => ({ name: x.name, a: layoutOf(x), b: layoutOf(y) }));
  const scalars = compareScalars(a.save, b.save);
  const { moved, changed: bySample } = await measureMove([a, b], pairs);
  const showsChange = (pair: Pair): boolean => {
    const [x, y] = pair.map(recordedCrcOf);
    return (
      bySample.includes(pair) || pair[0].state !== pair[1].state || (x !== undefined && y !== undefined && x !== y)
    );
  };
  let changed = alike.filter(showsChange);
  const omissions = [...omissionsOf(a.save, 'A'), ...omissionsOf(b.save, 'B')];

  const differs =
    [names.onlyInA, names.onlyInB, reshaped, scalars, changed].some(({ length }) => length > 0) || !!names.prefixes;
  let isExhaustive = changed.length === alike.length;
  if (!differs) {
    const [inA, inB] = await Promise.all(
      [a, b].map((side, at) =>
        digestValues(
          side,
          alike.map((pair) => pair[at] as SavedTensor),
          control,
        ),
      ),
    );
    const unequal = alike.filter(([x, y]) => inA?.get(x)?.hash !== inB?.get(y)?.hash);
    changed = unequal.filter(([x, y]) => inA?.get(x)?.isOwn && inB?.get(y)?.isOwn);
    isExhaustive = changed.length === unequal.length;
    if (!isExhaustive)
      omissions.push(`The values of ${countOf(unequal.length - changed.length, 'tensor')} could not be compared.`);
  }
  const same = !differs && changed.length === 0 && omissions.length === 0;
  return {
    same,
    ...names,
    reshaped,
    scalars,
    moved,
    changed: changed.map(([{ name }]) => name),
    isExhaustive,
    omissions,
  };
}
