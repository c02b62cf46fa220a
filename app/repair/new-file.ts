import { isDeepStrictEqual } from 'node:util';
import { BlockReader } from '../formats/binary/block-reader';
import type { Segment } from '../formats/format';
import { sumOf } from '../model/collections';
import { Failure } from '../model/failure';
import { baseName, parentPath } from '../model/files/paths';
import type { Source } from '../model/files/source';
import type { Changes } from '../storage/changes';
import type { Listing } from '../storage/disk';
import { unlessStorageError } from '../storage/errors';
import { formatBytes } from '../text/wording';

/** A file of many small tensors has several small pieces for each, and every write costs a trip to the storage. */
const SMALL_BYTES = 2 ** 16;

async function* bytesOf(source: Source | undefined, segments: Segment[]): AsyncGenerator<Buffer> {
  const reader = source && new BlockReader(source);
  const small = Buffer.allocUnsafe(16 * SMALL_BYTES);
  let held = 0;
  const chunksOf = (segment: Segment): AsyncIterable<Buffer> | Buffer[] => {
    if (Buffer.isBuffer(segment)) return [segment];
    return 'chunks' in segment
      ? segment.chunks()
      : (reader?.chunks(segment.offset, segment.offset + segment.length) ?? []);
  };
  for (const segment of segments) {
    for await (const chunk of chunksOf(segment)) {
      if (held > 0 && (chunk.length > SMALL_BYTES || held + chunk.length > small.length)) {
        yield small.subarray(0, held);
        held = 0;
      }
      if (chunk.length > SMALL_BYTES) yield chunk;
      else held += chunk.copy(small, held);
    }
  }
  yield small.subarray(0, held);
}

export interface NewFile {
  segments: Segment[];
  /** What its ranges are ranges of. */
  source?: Source;
  /** The time of the save that it is made from. */
  modified: number;
}

export interface Target {
  changes: Changes;
  path: string;
  /** Whether a job that looks for a checkpoint could pick it up, going by its name and its folder. */
  mayBeLoaded: boolean;
  /** Its folder is, or lies in, a folder checkpoint, where a fresh time would pass for a job at work. */
  isInCheckpoint: boolean;
}

export async function refuseIfTaken({ changes: { disk }, path }: Target, Kind = Failure): Promise<void> {
  if (await disk.stamp(path)) throw new Kind(`${disk.absolute(path)} is already there, and nothing is overwritten.`);
}

/** Writes under a temp name, and takes the real one only when all is on disk and `confirm` has not thrown. */
export async function writeNewFile(
  { segments, source, modified }: NewFile,
  target: Target,
  confirm: (draft: string) => Promise<void>,
): Promise<void> {
  const { changes, path } = target;
  const { disk } = changes;
  changes.trust.require(path);
  await refuseIfTaken(target);
  const [bytes, space] = [sumOf(segments, ({ length }) => length), await disk.space()];
  if (space && space.freeBytes < bytes) {
    throw new Failure(
      `The new file needs ${formatBytes(bytes)}, and ${disk.root} has ${formatBytes(space.freeBytes)} free.`,
    );
  }

  const draft = `${path}.tmp.${process.pid}`;
  const before = target.isInCheckpoint ? await disk.list(parentPath(path)) : undefined;
  try {
    await changes.writeChunks(draft, bytesOf(source, segments));
    await changes.trust.probe(draft, `${draft}0`);
    await confirm(draft);
    // The new file keeps the old one's time, since it holds that moment's state and a fresh time would look like a live
    // job.
    await changes.setModified(draft, modified);
    await changes.move(draft, path, await disk.stampOfTarget(draft));
    await changes.syncFolder(`${path}/..`);
  } finally {
    await changes.remove(draft).catch(unlessStorageError);
    if (before) await changes.tidy(restoreTime(target, before));
  }
}

/** Gives the folder its old time back, unless something other than the new file has come into it or gone. */
async function restoreTime({ changes, path }: Target, before: Listing): Promise<void> {
  const now = new Map((await changes.disk.list(before.path)).entries);
  now.delete(baseName(path));
  if (isDeepStrictEqual(now, before.entries)) await changes.setModified(before.path, before.stamp.modified);
}
