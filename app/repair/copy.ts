import { BlockReader } from '../formats/binary/block-reader';
import { Failure } from '../model/failure';
import { childPath } from '../model/files/paths';
import { sameStamp } from '../model/files/stamp';
import type { Changes } from '../storage/changes';
import type { ReadControl } from '../storage/io/file-source';
import { handOver, permissionsOf, writable, type Permissions } from '../storage/permissions';

export interface Copying {
  changes: Changes;
  control: ReadControl;
  /** The owner of what the copy replaces, if there is such. */
  owner: Permissions | undefined;
  /** Where the copy is to go in the end. */
  destination: string;
  /** The copy is a spare for the original: it keeps its times, and is a reflink if it can be. */
  isSpare?: boolean;
  /** Called before a file's bytes are written, where no reflink can be made. It may throw. */
  beforeWriting?: () => void;
}

/** Copies a file, or a folder with all that is in it, to a new name. The job must be able to write the copy again. */
export async function copy(copying: Copying, original: string, path: string): Promise<void> {
  const { changes, control, owner, destination } = copying;
  const { disk } = changes;
  const before = await disk.stampOfTarget(original);
  if (before.kind === 'folder') {
    await changes.makeFolder(path);
    for (const [name, kind] of (await disk.list(original)).entries) {
      if (kind !== 'file' && kind !== 'folder')
        throw new Failure(`${childPath(original, name)} is no plain file, so ${original} is not copied.`);
      await copy(copying, childPath(original, name), childPath(path, name));
    }
    await changes.syncFolder(path);
  } else if (!(copying.isSpare && (await changes.reflink(original, path)))) {
    copying.beforeWriting?.();
    // In blocks, so that the timeout applies to each and the copy can be cancelled.
    await disk.withFile(original, control, (source) =>
      changes.writeChunks(path, new BlockReader(source).chunks(0, source.size)),
    );
  }
  if (!sameStamp(before, await disk.stampOfTarget(original)))
    throw new Failure(`${original} changed while it was being copied.`);
  if (copying.isSpare) await changes.setModified(path, before.modified);
  const source = await permissionsOf(disk, original);
  const { uid, gid } = owner ?? source;
  await handOver(disk, path, writable({ uid, gid, mode: source.mode }), destination);
}
