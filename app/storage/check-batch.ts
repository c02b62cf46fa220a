import { checkFile, type NameClaim } from '../formats/check';
import { isDamaged } from '../formats/finding';
import { skimLoaded } from '../formats/torch/skim';
import { Arena } from './arena';
import { unlessStorageError } from './errors';
import { FileSource, LearnedReach } from './file-source';
import { openDirectly, statDirectly } from './open-file';
import { emptyBatch, packSkimmed, packStats, type PackedBatch } from './packed-batch';
import { sameStamp, stampOf, type Stamp } from './stamp';

export type CheckRequest = [absolute: string, claim: NameClaim];

const reach = new LearnedReach();
const arena = new Arena();

/** The quick check of files on a local disk. */
export async function checkBatch(requests: CheckRequest[]): Promise<PackedBatch> {
  const batch = emptyBatch(requests.length);
  for (const [index, [absolute, claim]] of requests.entries()) {
    const file = openDirectly(absolute);
    if (!file) continue;
    const { stats } = file;
    try {
      if (!stats.isFile()) continue;
      const source = new FileSource(stats.size, file, {}, reach);
      const loading = source.loadEnds(arena.clear());
      if (loading) await loading;
      const skimmed = skimLoaded(source);
      const finding = skimmed ?? (await checkFile(source, claim, 'quick'));
      if (!finding || (isDamaged(finding) && hasChanged(absolute, stampOf(stats)))) continue;
      if (finding.verdict === 'whole') reach.learn(source.needed);
      packStats(batch, index, stats);
      if (skimmed) packSkimmed(batch, index, skimmed);
      else batch.others.set(index, finding);
    } catch (error) {
      unlessStorageError(error);
    } finally {
      file.close();
    }
  }
  return batch;
}

function hasChanged(absolute: string, stamp: Stamp): boolean {
  const stats = statDirectly(absolute);
  return !sameStamp(stamp, stats && stampOf(stats));
}
