import type { Extent } from '../formats/ocdbt/nodes';
import { childrenReader, dataFileReader, manifestReader } from '../formats/ocdbt/readers';
import type { Reader } from '../formats/reader';
import type { Checklist } from '../layout/checklist';
import { groupBy } from '../model/collections';
import { baseName, childPath, isWithin, leadsDownwards, parentPath } from '../model/files/paths';
import { corrupt, torn, type Finding } from '../model/finding';

const MANIFEST = 'manifest.ocdbt';
/** A tree of this height would hold more arrays than there are. It also ends a walk that goes in a circle. */
const TALLEST_TREE = 16;
const WHOLE_CHUNK: Finding = { verdict: 'whole', format: 'bytes', depth: 'quick', checksums: false, facts: {} };

/** Walks the store's tree, and then checks each file that it leads to. */
async function inspectStore(checklist: Checklist, folder: string): Promise<void> {
  const root = await checklist.need(childPath(folder, MANIFEST), manifestReader, {
    why: 'it is the index of the arrays beside it.',
    onLoad: { outcome: 'crashes', error: 'FileNotFoundError: Individual parameter subdirectory not found' },
  });
  const byPath = (extents: Extent[]): [string, Extent[]][] => [
    ...groupBy(extents, ({ file }) => childPath(folder, file)),
  ];
  const levels = [root ?? []];
  const failed = new Set<string>();
  for (const level of levels) {
    if (!level.every(({ file }) => leadsDownwards(file)) || levels.length > TALLEST_TREE)
      return void checklist.faults.push(
        corrupt('The index of its arrays leads out of the checkpoint, or in a circle.'),
      );
    const files = byPath(level.filter(({ base }) => base !== undefined)).filter(([path]) => checklist.has(path));
    const children = await Promise.all(
      files.map(async ([path, nodes]) => {
        const reader = childrenReader(nodes);
        const { finding, data = [] } = await checklist.tree.read(path, reader);
        if (finding) checklist.parts.set(path, { path, finding, absent: false, needed: true, reader });
        if (finding) failed.add(path);
        return data;
      }),
    );
    if (files.length > 0) levels.push(children.flat());
  }
  const expectation = { why: 'the index of its arrays names it.', isIndexed: true };
  const files = byPath(levels.flat()).filter(([path]) => !failed.has(path));
  await Promise.all(files.map(([path, extents]) => checklist.need(path, dataFileReader(extents), expectation)));
}

const chunkReader: Reader = {
  key: 'zarr chunk',
  read: ({ size }) => Promise.resolve({ finding: size === 0 ? torn('Empty: 0 bytes were written.') : WHOLE_CHUNK }),
};

/** Checks the arrays of one item, in an OCDBT store or in a Zarr folder each. Returns how many there may be. */
export async function inspectArrays(checklist: Checklist, folder: string): Promise<number> {
  if (checklist.matching(/^(ocdbt\.process_\d+|manifest\.ocdbt)$/, folder).length > 0) {
    await inspectStore(checklist, folder);
    return Infinity;
  }
  const files = [...checklist.tree.entries].filter(([, { content }]) => content.kind === 'file');
  // A key with a slash in it, as Haiku's have, puts its array deeper.
  const arrays = files
    .filter(([path]) => /^(\.zarray|zarr\.json)$/.test(baseName(path)) && isWithin(path, folder))
    .map(([path]) => parentPath(path));
  // Nothing records a chunk's length, so only an empty one shows. The others are not opened.
  const empty = files.filter(
    ([path, { content }]) => content.size === 0 && arrays.some((array) => isWithin(path, array)),
  );
  await Promise.all(empty.map(([path]) => checklist.check(path, chunkReader)));
  if (arrays.length > 0 && !checklist.hasUnreadParts) {
    checklist.hasUnreadParts = true;
    checklist.notes.push('Its arrays are Zarr folders, whose chunks were checked only for being empty.');
  }
  return arrays.length;
}
