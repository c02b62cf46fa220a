import type { Artifact } from '../model/artifact';
import { sumOf } from '../model/collections';
import { diskBytesOf, type Stamp } from '../model/files/stamp';

/** Counts the room that artifacts take. A file with several hard links counts only where it is first met. */
export class BlockCounter {
  private readonly counted = new Set<number>();

  count(artifact: Artifact): number {
    const files = artifact.kind === 'checkpoint' && artifact.stamp?.sharedBytes ? artifact.folder?.files : undefined;
    if (!files) return artifact.stamp ? this.countFile(artifact.stamp) : 0;
    return sumOf([...files.values()], ({ stamp, borrowed }) =>
      stamp.kind === 'file' && !borrowed ? this.countFile(stamp) : 0,
    );
  }

  private countFile(stamp: Stamp): number {
    if (stamp.sharedBytes && stamp.inode !== undefined) {
      if (this.counted.has(stamp.inode)) return 0;
      this.counted.add(stamp.inode);
    }
    return diskBytesOf(stamp);
  }
}
