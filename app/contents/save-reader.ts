import { isJsonObject, type JsonObject } from '../formats/json';
import { readJsonFile } from '../formats/json-file';
import type { FormatRegistry } from '../formats/registry';
import { allOf, groupBy } from '../model/collections';
import { inUsualOrder, type Part } from '../model/facts';
import { Failure } from '../model/failure';
import { baseName, childPath, compareNames, leadsDownwards, parentPath, pathInside, ROOT } from '../model/files/paths';
import type { Source } from '../model/files/source';
import type { Stamp } from '../model/files/stamp';
import type { Item } from '../model/report';
import type { Inspection } from '../model/results/inspection';
import type { Disk } from '../storage/disk';
import { unlessStorageError, withStorageFailure } from '../storage/errors';
import type { ReadControl } from '../storage/io/file-source';
import { countOf, formatNumber, listOf } from '../text/wording';
import { readDistributed, type Span } from './distributed';
import { readFileContents, type FileContents, type ListedTensor } from './file-contents';
import { scalarsOfJson, type Scalars } from './scalars';

const FILES_IN_FLIGHT = 8;
/** A larger JSON file is a vocabulary, unless the scan has found it to be a part of the save. */
const LARGEST_SIDE_JSON_BYTES = 2 ** 18;
const MOST_SHOWN = 200_000;

export interface SaveFile extends FileContents {
  path: string;
  format?: string;
  stamp: Stamp;
}

/** Its `name` is its name in the whole save. */
export interface SavedTensor extends ListedTensor {
  file: SaveFile;
  span?: Span;
}

/** What a save holds, be it a file, an index with its shards, or a folder. */
export interface SaveContents {
  path: string;
  files: SaveFile[];
  tensors: SavedTensor[];
  scalars: Scalars;
  parts: Part[];
  /** The files that belong to it, and could not be read. */
  unread: string[];
  omissions: string[];
}

/** It holds a pickled `nn.Module`, whose tensors lie in its attributes and not under a state dict's keys. */
export const holdsModule = ({ tensors }: SaveContents): boolean =>
  tensors.some(({ name }) => /(^|\.)_parameters\./.test(name));

const isIndex = (path: string): boolean => path.endsWith('.index.json');
const holdsOnlyWeights = ({ parts }: SaveFile): boolean => parts.length === 1 && parts[0] === 'weights';

/** A model's shards need no prefix, so that a tensor has one name however the model is cut up. Any other file's is its name. */
function prefixesOf(folder: string, files: SaveFile[]): Map<SaveFile, string> {
  const prefixes = new Map<SaveFile, string>();
  for (const [parent, own] of groupBy(files, ({ path }) => parentPath(pathInside(folder, path)))) {
    const shards = own.filter((file) => holdsOnlyWeights(file) || file.format === 'dcp-metadata');
    const names = allOf(shards, ({ tensors }) => tensors).map(({ name }) => name);
    const areOneModel = new Set(names).size === names.length;
    const stems = groupBy(own, ({ path }) => baseName(path).replace(/(?<=.)\.\w+$/, ''));
    for (const [stem, alike] of stems)
      for (const file of alike) {
        const name = areOneModel && shards.includes(file) ? '' : `${alike.length > 1 ? baseName(file.path) : stem}.`;
        prefixes.set(file, parent === ROOT ? name : `${parent}/${name}`);
      }
  }
  return prefixes;
}

/** Reads the tensors' names and the values in the saves of one report. It reads no tensor of any size. */
export class SaveReader {
  constructor(
    readonly disk: Disk,
    private readonly formats: FormatRegistry,
    private readonly items: Item[],
    /** Of a save's files that are named alike but for a rank, only this many are read. */
    private readonly mostRanks = Infinity,
  ) {}

  /** With `verify`, every byte of a single file is read. */
  async read(path: string, control: ReadControl = {}, verify = false): Promise<SaveContents> {
    const paths = await withStorageFailure(`read ${path}`, this.filesOf(path));
    if (paths) return this.readSeveral(path, paths);
    const file = await withStorageFailure(`read ${path}`, this.readFile(path, control, verify));
    if (!file) throw new Failure(`Too little of ${baseName(path)} can be read to say what it holds.`);
    const { scalars, parts, omission } = file;
    const tensors = file.tensors.map((tensor) => ({ ...tensor, file }));
    return {
      path,
      files: [file],
      tensors,
      scalars,
      parts: inUsualOrder(parts),
      unread: [],
      omissions: omission ? [omission] : [],
    };
  }

  /** Nothing for a file that stands alone. */
  private async filesOf(path: string): Promise<string[] | undefined> {
    if (isIndex(path)) {
      const { weight_map: map } = (await this.disk.withFile(path, {}, readJson)) ?? {};
      const names = isJsonObject(map) ? [...new Set(Object.values(map))] : [];
      if (names.length === 0 || !names.every((name) => typeof name === 'string' && leadsDownwards(name)))
        throw new Failure(`${baseName(path)} names no shards that lie beside it.`);
      return (names as string[]).map((name) => childPath(parentPath(path), name)).sort(compareNames);
    }
    if ((await this.disk.stampOfTarget(path)).kind !== 'folder') return undefined;
    const parts = this.items.filter(
      (item) =>
        item.path !== path &&
        (item.partOf ?? parentPath(item.path)) === path &&
        ['part', 'checkpoint'].includes(item.kind),
    );
    // A distributed checkpoint's shards are read through its metadata.
    const isReadable = ({ format, can, status }: Item): boolean =>
      can?.includes('inspect') === true || ['json', 'dcp-metadata'].includes(format ?? '') || status !== 'healthy';
    const listed = parts.filter(isReadable).map((item) => item.path);
    const side = [...(await this.disk.list(path)).entries.keys()].filter((name) => name.endsWith('.json'));
    const small = await Promise.all(
      side.map(async (name) => {
        const stamp = await this.disk.stamp(childPath(path, name));
        return stamp?.kind === 'file' && stamp.size <= LARGEST_SIDE_JSON_BYTES ? childPath(path, name) : [];
      }),
    );
    return [...new Set([...listed, ...small.flat()])].filter((one) => !isIndex(one)).sort(compareNames);
  }

  private readFile(path: string, control: ReadControl = {}, verify = false): Promise<SaveFile | undefined> {
    const { disk, formats } = this;
    const listed = this.items.find((item) => item.path === path)?.format;
    return disk.withFile(path, control, async (source, stamp) => {
      const format = listed ?? (path.endsWith('.json') ? 'json' : (await formats.identify(source))?.name);
      const json = format === 'json' ? await readJson(source) : undefined;
      const contents = json
        ? { tensors: [], scalars: scalarsOfJson(json), parts: [], regions: [] }
        : await (format === 'dcp-metadata'
            ? readDistributed(disk, path, source)
            : readFileContents(source, formats.named(format), verify));
      return contents && { ...contents, path, format, stamp };
    });
  }

  private async readSeveral(path: string, all: string[]): Promise<SaveContents> {
    const folder = isIndex(path) ? parentPath(path) : path;
    const ranks = groupBy(all, (one) =>
      /-of-\d/.test(one) ? one : pathInside(folder, one).replace(/(?<=rank_?|state_|states_)\d+/g, '#'),
    );
    const paths = allOf(ranks.values(), (own) => own.slice(0, this.mostRanks));
    const read = (one: string): Promise<SaveFile | undefined> => this.readFile(one).catch(unlessStorageError);
    const files: SaveFile[] = [];
    for (let at = 0; at < paths.length; at += FILES_IN_FLIGHT)
      for (const file of await Promise.all(paths.slice(at, at + FILES_IN_FLIGHT).map(read))) if (file) files.push(file);
    if (files.length === 0)
      throw new Failure(`None of the files of ${baseName(this.disk.location(path))} can be looked into.`);

    const prefixes = prefixesOf(folder, files);
    const unread = paths
      .filter((one) => !files.some((file) => file.path === one))
      .map((one) => pathInside(folder, one));
    return {
      path,
      files,
      tensors: allOf(files, (file) =>
        file.tensors.map((one) => ({ ...one, name: prefixes.get(file) + one.name, file })),
      ),
      scalars: allOf(files, (file) =>
        file.scalars.map(([name, value]): Scalars[number] => [(prefixes.get(file) + name).replace(/\.$/, ''), value]),
      ),
      parts: inUsualOrder(allOf(files, ({ parts }) => parts)),
      unread,
      omissions: [
        ...(unread.length > 0 ? [`${listOf(unread)} could not be read.`] : []),
        ...(all.length > paths.length
          ? [`${countOf(all.length - paths.length, 'file')} of further ranks were not read.`]
          : []),
        ...files.flatMap(({ omission }) => omission ?? []),
      ],
    };
  }
}

const readJson = async (source: Source): Promise<JsonObject | undefined> =>
  (await readJsonFile(source, (json) => json)).data;

export function toInspection(
  { path, files, tensors, scalars, parts, omissions }: SaveContents,
  verified: boolean,
): Inspection {
  const single = files.length === 1 && files[0]?.path === path ? files[0] : undefined;
  const beyond = Object.entries({ tensors, values: scalars }).flatMap(([noun, { length }]) =>
    length > MOST_SHOWN
      ? `Only the first ${formatNumber(MOST_SHOWN)} of its ${formatNumber(length)} ${noun} are listed.`
      : [],
  );
  return {
    verified: verified && single !== undefined,
    regions: single?.regions ?? [],
    parts,
    tensors: tensors.slice(0, MOST_SHOWN).map(({ name, dtype, shape, bytes, state, part, file }) => ({
      ...{ name, dtype, shape, bytes, state, part },
      file: single ? undefined : file.path,
    })),
    scalars: scalars.slice(0, MOST_SHOWN),
    omissions: [...omissions, ...beyond],
  };
}
