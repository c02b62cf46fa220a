import { assignParts } from '../formats/facts/parts';
import { readPickle } from '../formats/pickle/read';
import { argsOf, entriesOf, fieldOf, isNode, itemsOf, typeName, type Value } from '../formats/pickle/values';
import { countElements } from '../formats/tensors/flat-map';
import { torch } from '../formats/torch';
import { childPath, leadsDownwards, parentPath } from '../model/files/paths';
import { sliceSource, type Source } from '../model/files/source';
import type { Disk } from '../storage/disk';
import { unlessStorageError } from '../storage/errors';
import { countOf } from '../text/wording';
import { readFileContents, type FileContents, type ListedTensor } from './file-contents';
import type { Scalars } from './scalars';

/** A distributed checkpoint lists its tensors in `.metadata`, and keeps each other value as a small file inside a shard. */

const MOST_VALUES_READ = 2000;

/** Where a value, or the first piece of a tensor, lies. */
export interface Span {
  path: string;
  offset: number;
  length: number;
}

const numbersIn = (size: Value | undefined): number[] =>
  itemsOf(argsOf(size)[0] ?? size).filter((length) => typeof length === 'number');

function spansIn(metadata: Value, folder: string): Map<Value | undefined, Span> {
  const spans = new Map<Value | undefined, Span>();
  for (const [index, info] of entriesOf(fieldOf(metadata, 'storage_data'))) {
    const [name, offset, length] = ['relative_path', 'offset', 'length'].map((field) => fieldOf(info, field));
    const isFirst = numbersIn(fieldOf(index, 'offset')).every((start) => start === 0);
    if (
      isFirst &&
      typeof name === 'string' &&
      leadsDownwards(name) &&
      typeof offset === 'number' &&
      typeof length === 'number'
    )
      spans.set(fieldOf(index, 'fqn'), { path: childPath(folder, name), offset, length });
  }
  return spans;
}

function describeTensor(name: string, entry: Value, span: Span | undefined): ListedTensor & { span?: Span } {
  const properties = fieldOf(entry, 'properties');
  const state = isNode(properties) && properties.kind === 'instance' ? properties.state : undefined;
  const dtype = typeName(fieldOf(properties, 'dtype') ?? itemsOf(state)[0]).replace(/^torch\./, '');
  const shape = numbersIn(fieldOf(entry, 'size'));
  const bytes = (countElements(shape) * Number(/\d+/.exec(dtype)?.[0] ?? 8)) / 8;
  return { name, key: name, dtype, shape, bytes, keys: [], state: 'whole', span };
}

/** Lends the `torch.save` file that lies at a span, with what it holds. Nothing if it cannot be read. */
export function withSpan<T>(
  disk: Disk,
  { path, offset, length }: Span,
  use: (contents: FileContents | undefined, source: Source) => Promise<T> | T,
): Promise<T | undefined> {
  return disk
    .inFlight(() =>
      disk.withFile(path, {}, async (file) => {
        const source = sliceSource(file, offset, length);
        return use(await readFileContents(source, torch), source);
      }),
    )
    .catch(unlessStorageError);
}

export async function readDistributed(disk: Disk, path: string, source: Source): Promise<FileContents | undefined> {
  const reading = await readPickle(source);
  if (reading.outcome !== 'whole') return undefined;
  const spans = spansIn(reading.value, parentPath(path));
  const entries = entriesOf(fieldOf(reading.value, 'state_dict_metadata')).filter(
    (entry): entry is [string, Value] => typeof entry[0] === 'string',
  );
  const isTensor = ([, entry]: [string, Value]): boolean => typeName(entry).endsWith('TensorStorageMetadata');
  const tensors = entries.filter(isTensor).map(([name, entry]) => describeTensor(name, entry, spans.get(name)));
  const parts = assignParts(tensors);

  const names = entries.filter((entry) => !isTensor(entry)).map(([name]) => name);
  const readValue = async (name: string): Promise<Scalars | undefined> => {
    const span = spans.get(name);
    const own = span && (await withSpan(disk, span, (contents) => contents?.scalars));
    return own?.map(([inner, value]) => [inner ? `${name}.${inner}` : name, value]);
  };
  const values = (await Promise.all(names.slice(0, MOST_VALUES_READ).map(readValue))).filter(
    (own) => own !== undefined,
  );
  const unread = names.length - values.length;
  return {
    tensors: tensors.map((tensor) => ({ ...tensor, part: parts.get(tensor) })),
    scalars: values.flat(),
    parts: [...new Set(parts.values())],
    regions: [],
    omission: unread > 0 ? `${countOf(unread, 'value')} in the shards could not be read.` : undefined,
  };
}
