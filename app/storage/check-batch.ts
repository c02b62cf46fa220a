import { checkFile, type NameClaim } from '../formats/check';
import { isDamaged, type Finding } from '../formats/finding';
import { skimLoaded } from '../formats/torch/skim';
import { Arena } from './arena';
import { unlessStorageError } from './errors';
import { FileSource, LearnedReach } from './file-source';
import { openDirectly, statDirectly } from './open-file';
import { sameStamp, stampOf } from './stamp';

export type CheckRequest = [absolute: string, claim: NameClaim];

/** Flat, since each object costs the main thread its time. */
export type Checked = [finding: Finding, size: number, modified: number, inode: number, changed: number];

const reach = new LearnedReach();
const arena = new Arena();

/**
 * The quick check of files on a local disk, as the JSON of a `Checked` for each, which is parsed faster than a clone.
 * Null for each that is no checkpoint, could not be read, or changed meanwhile.
 */
export async function checkBatch(requests: CheckRequest[]): Promise<string> {
  const results: (Checked | null)[] = [];
  for (const [absolute, claim] of requests) {
    const file = openDirectly(absolute);
    let finding: Finding | undefined;
    if (file?.stats.isFile()) {
      const source = new FileSource(file.stats.size, file, {}, reach);
      try {
        const loading = source.loadEnds(arena.clear());
        if (loading) await loading;
        finding = skimLoaded(source) ?? (await checkFile(source, claim, 'quick'));
      } catch (error) {
        unlessStorageError(error);
      }
      if (finding?.verdict === 'whole') reach.learn(source.needed);
    }
    file?.close();
    const stats = file?.stats;
    const now = stats && isDamaged(finding) ? statDirectly(absolute) : stats;
    const isStill = stats && now && (now === stats || sameStamp(stampOf(stats), stampOf(now)));
    results.push(finding && isStill ? [finding, stats.size, stats.mtimeMs, stats.ino, stats.ctimeMs] : null);
  }
  return JSON.stringify(results);
}
