import { readUint64, type Source } from '../../model/files/source';
import { corrupt, torn, unreadable, type Finding } from '../../model/finding';
import type { Depth } from '../../model/report';
import { excerpt, formatBytes, formatNumber } from '../../text/wording';
import { tornByZeros, trailingZeros, zerosReach } from '../binary/zeros';
import { describeOrigin } from '../facts/origin';
import { describePickle } from '../facts/pickle-facts';
import { nameOfStorage, storagesOf } from '../facts/tensors';
import type { Format } from '../format';
import { explainBrokenPickle } from '../pickle/damage';
import { Op } from '../pickle/opcodes';
import { readPickle, type WholePickle } from '../pickle/read';
import { itemsOf } from '../pickle/values';
import { surveyPickle } from '../tensors/pickled';
import type { TensorMap } from '../tensors/tensor-map';

const FORMAT = 'torch-legacy';
const MAGIC = Buffer.from('8a0a6cfc9c46f9206aa85019', 'hex');
const MAGIC_AS_TEXT = 'L119547037146038801333356L';
/** The magic number, the format's version, system information, the object, and the order of the storages. */
const PICKLES = 5;
const COUNT_BYTES = 8;

/** The magic number follows the protocol, and under protocol 4 a frame header too. */
function isLegacyTorch(head: Buffer): boolean {
  const magicAt = (offset: number): boolean =>
    head[offset] === MAGIC[0] && head.subarray(offset, offset + MAGIC.length).equals(MAGIC);
  return (
    magicAt(2) ||
    magicAt(11) ||
    (head[0] === Op.LONG && head.toString('latin1', 0, MAGIC_AS_TEXT.length) === MAGIC_AS_TEXT)
  );
}

interface LegacyStorage {
  key: string;
  count: number;
  start: number;
  end: number;
}

interface LegacyLayout {
  object: WholePickle;
  places: Map<string, LegacyStorage>;
  end: number;
}

/** The format of PyTorch 1.5 and older: five pickles, then each storage behind its item count. It has no end mark. */
async function readLegacyLayout(source: Source): Promise<LegacyLayout | Finding> {
  const pickles: WholePickle[] = [];
  while (pickles.length < PICKLES) {
    const reading = await readPickle(source, pickles.at(-1)?.end);
    if (reading.outcome !== 'whole') return explainBrokenPickle(source, reading, FORMAT);
    pickles.push(reading);
  }
  const [object, order] = pickles.slice(-2) as [WholePickle, WholePickle];

  const storages = storagesOf(object.references);
  const places = new Map<string, LegacyStorage>();
  let end = order.end;
  for (const key of itemsOf(order.value)) {
    const storage = typeof key === 'string' ? storages.get(key) : undefined;
    if (!storage) return corrupt('Its list of tensors names one that its pickle does not have.', FORMAT);
    if (storage.bytes === undefined)
      return unreadable(`Not checked: ${excerpt(storage.type)}Storage is an unknown type.`);
    const start = end;
    end += COUNT_BYTES + storage.bytes;
    places.set(storage.key, { key: storage.key, count: storage.count, start, end });
  }
  if (places.size < storages.size) {
    return corrupt(
      `Its pickle names ${formatNumber(storages.size)} tensors, and its list only ${places.size}.`,
      FORMAT,
    );
  }

  return { object, places, end };
}

async function checkLegacyTorch(source: Source, depth: Depth): Promise<Finding> {
  const layout = await readLegacyLayout(source);
  if ('verdict' in layout) return layout;
  const { object, places, end } = layout;
  const facts = await describePickle(object.value, ({ key, bytes = 0 }) =>
    source.read((places.get(key)?.start ?? source.size) + COUNT_BYTES, bytes),
  );
  Object.assign(facts, describeOrigin(object));
  const ordered = [...places.values()];
  const describe = (place: LegacyStorage): string => {
    const name = nameOfStorage(object.value, place.key);
    return `tensor ${formatNumber(ordered.indexOf(place) + 1)} of ${formatNumber(ordered.length)}${name ? ` (${name})` : ''}`;
  };

  const cut = ordered.find((place) => place.end > source.size);
  if (cut)
    return torn(`Ends at ${formatBytes(source.size)} of ${formatBytes(end)}, inside ${describe(cut)}.`, FORMAT, facts);

  // The counts are the only redundancy there is. The last one shows a zeroed tail.
  const filled = ordered.filter((place) => place.count > 0);
  for (const place of depth === 'deep' ? ordered : filled.slice(-1)) {
    const count = readUint64(await source.read(place.start, COUNT_BYTES), 0);
    if (count === place.count) continue;
    const zeros = await trailingZeros(source);
    if (zerosReach(source, zeros, place.start)) return tornByZeros(source, zeros, FORMAT, facts);
    const counts = `${formatNumber(count)} items where its pickle says ${formatNumber(place.count)}`;
    return corrupt(`The data of ${describe(place)} claims ${counts}.`, FORMAT, facts);
  }
  return { verdict: 'whole', format: FORMAT, depth, checksums: false, facts };
}

async function mapLegacyTorch(source: Source): Promise<TensorMap | undefined> {
  const layout = await readLegacyLayout(source);
  if ('verdict' in layout) return undefined;
  const { object, places, end: expectedSize } = layout;
  const blocks = [...places.values()].map(({ key, start, end }) => ({
    key,
    offset: start + COUNT_BYTES,
    length: end - start - COUNT_BYTES,
    present: end <= source.size,
  }));
  const { value, classes } = object;
  return { expectedSize, blocks, tensors: surveyPickle(value, true).tensors, value, classes };
}

export const torchLegacy: Format = {
  name: FORMAT,
  sniff: ({ bytes }) => isLegacyTorch(bytes),
  check: (source, _head, depth) => checkLegacyTorch(source, depth),
  contents: mapLegacyTorch,
  values: true,
};
