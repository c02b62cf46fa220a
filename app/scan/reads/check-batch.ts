import type { NameClaim } from '../../formats/format';
import type { FormatRegistry } from '../../formats/registry';
import { sameStamp, stampOf, type Stamp } from '../../model/files/stamp';
import { isDamaged } from '../../model/finding';
import { unlessStorageError } from '../../storage/errors';
import { Arena } from '../../storage/io/arena';
import { FileSource, LearnedReadAhead } from '../../storage/io/file-source';
import { openDirectly, statDirectly } from '../../storage/io/open-file';
import type { FileResult } from './file-result';

export type CheckRequest = [absolute: string, claim: NameClaim];

/** A result for each request. Nothing for a file that is no checkpoint, could not be read, or changed meanwhile. */
export type CheckAnswers = (FileResult | undefined)[];

const readAhead = new LearnedReadAhead();
const arena = new Arena();

/** A worker thread's quick check of files on a local disk. */
export async function checkBatch(requests: CheckRequest[], formats: FormatRegistry): Promise<CheckAnswers> {
  const results: CheckAnswers = requests.map(() => undefined);
  for (const [index, [absolute, claim]] of requests.entries()) {
    const file = openDirectly(absolute);
    if (!file) continue;
    const { stats } = file;
    try {
      if (!stats.isFile()) continue;
      const source = new FileSource(stats.size, file, {}, readAhead);
      const loading = source.loadEnds(arena.clear());
      if (loading) await loading;
      const finding = await formats.check(source, claim, 'quick');
      if (!finding || (isDamaged(finding) && hasChanged(absolute, stampOf(stats)))) continue;
      if (finding.verdict === 'whole') readAhead.learn(source.needed);
      results[index] = { finding, stamp: stampOf(stats), changed: stats.ctimeMs, reader: claim.key };
    } catch (error) {
      unlessStorageError(error);
    } finally {
      file.close();
    }
  }
  return results;
}

function hasChanged(absolute: string, stamp: Stamp): boolean {
  const stats = statDirectly(absolute);
  return !sameStamp(stamp, stats && stampOf(stats));
}
