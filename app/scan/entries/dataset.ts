/**
 * A dataset has a file for each sample, and a scan keeps over a kilobyte for each file that it may have to judge again.
 * So where files are named alike by the thousand, and a few of them turn out to be samples, the rest get only a row.
 */
import { checkpointReader } from '../../formats/reader';
import { groupBy, memoized } from '../../model/collections';
import { childPath } from '../../model/files/paths';
import type { Item } from '../../model/report';
import type { RunConfig } from '../../model/run-config';
import { parseName } from '../../names/name';
import { holdsNoModel, sampleItem } from '../../series/data-files';
import type { FolderListing } from '../listing';
import type { ReadPass } from '../reads/file-result';
import type { ReadCache, RunFile } from '../reads/read-cache';

const FEWEST_SAMPLES = 1000;
/** This many, spread over the names, are scanned like any other file. They stand for the rest in the folder's judgement. */
const PROBES = 32;
const FILES_AT_ONCE = 512;
const LANES = 4;

/** What becomes of a dataset's samples: each is checked and `listed`, or they are `skipped` unread. */
export type SampleHandling = 'listed' | 'skipped';

export interface Samples {
  /** The names that need no further look. */
  names: Set<string>;
  items: Item[];
}

/** Names that differ only in which digits they have are taken the same way by every rule. */
const shapeOf = (name: string): string => name.replace(/\d(?=.*\.)/g, '0');

function findCandidates(
  { frameworks, disk }: ReadCache,
  { path, entries }: FolderListing,
  config: RunConfig,
): string[][] {
  if (entries.size < FEWEST_SAMPLES || config.data || config.together || frameworks.whyNoRunsIn(disk.location(path)))
    return [];
  const siblings = [...entries.keys()];
  const isPlain = memoized(
    (shape) =>
      frameworks.formats.claimOf(shape) !== undefined &&
      frameworks.isOfInterest(shape) &&
      !parseName(shape).soundsLikeSave &&
      !frameworks.leftoverOf(shape) &&
      !frameworks.dialectOf(shape, siblings) &&
      !frameworks.readerBeside(shape, () => Promise.resolve({})),
  );
  const byShape = groupBy(siblings, (name) => (entries.get(name) === 'file' ? shapeOf(name) : ''));
  const families = groupBy(byShape.keys(), (shape) => shape.replace(/0+/g, '0'));
  const isDataset = (shapes: string[]): boolean =>
    shapes.reduce((count, shape) => count + (byShape.get(shape)?.length ?? 0), 0) >= FEWEST_SAMPLES &&
    shapes.every(isPlain);
  const namesOf = (shapes: string[]): string[] => shapes.flatMap((shape) => byShape.get(shape) ?? []);
  const [datasets, others] = [true, false].map((wanted) =>
    [...families.values()].filter((shapes) => isDataset(shapes) === wanted).map(namesOf),
  ) as [string[][], string[][]];
  if (datasets.length === 0) return [];

  // A pointer may name any of them, and a temp file or a backup stands for one.
  const rest = others.flat();
  if (
    rest.some((name) => entries.get(name) === 'link' || frameworks.dialectOf(frameworks.loadedNameOf(name), siblings))
  )
    return [];
  const stoodFor = new Set(rest.flatMap((name) => frameworks.leftoverOf(name, siblings)?.of ?? []));
  return stoodFor.size === 0 ? datasets : datasets.map((names) => names.filter((name) => !stoodFor.has(name)));
}

/** Deals with a folder's plain samples. Whatever is damaged, or holds a model, is left for the usual scan. */
export async function takeSamples(
  readCache: ReadCache,
  listing: FolderListing,
  options: { handling: SampleHandling; config: RunConfig; pass: ReadPass; excludes: (path: string) => boolean },
): Promise<Samples> {
  const { handling, config, pass, excludes } = options;
  const { formats } = readCache.frameworks;
  const samples: Samples = { names: new Set(), items: [] };
  for (const all of findCandidates(readCache, listing, config)) {
    const names = all.filter((name) => !excludes(childPath(listing.path, name)));
    const claim = formats.claimOf(names[0] ?? '');
    if (!claim) continue;
    const reader = checkpointReader(claim);
    const toFile = (name: string): RunFile => ({
      path: childPath(listing.path, name),
      name,
      reader,
      leftover: undefined,
      link: undefined,
    });
    const every = Math.ceil(names.length / PROBES);
    const isProbe = (_: string, index: number): boolean => index % every === 0 || index === names.length - 1;
    let [plain, models] = [0, 0];
    await readCache.readAll(listing.path, names.filter(isProbe).map(toFile), pass, (_, { finding }) => {
      if (finding && holdsNoModel({ finding })) plain++;
      else if (finding?.verdict === 'whole') models++;
    });
    if (models > 0 || plain < PROBES / 2) continue;

    const rest = names.filter((name, index) => !isProbe(name, index));
    if (handling === 'skipped') for (const name of rest.splice(0)) samples.names.add(name);
    const lane = async (): Promise<void> => {
      while (rest.length > 0) {
        await readCache.readAll(
          listing.path,
          rest.splice(-FILES_AT_ONCE).map(toFile),
          { ...pass, isLastLook: true },
          (file, { finding, stamp }) => {
            const item = finding && stamp && sampleItem(file.path, finding, stamp, formats);
            if (!item) return;
            samples.items.push(item);
            samples.names.add(file.name);
          },
        );
      }
    };
    await Promise.all(Array.from({ length: LANES }, lane));
  }
  return samples;
}
