import { checkFile, type NameClaim } from '../formats/check';
import { isDamaged, type Finding } from '../formats/finding';
import { skimLoaded } from '../formats/torch/skim';
import { Arena } from './arena';
import { unlessStorageError } from './errors';
import { FileSource, LearnedReach } from './file-source';
import { openDirectly, statDirectly } from './open-file';
import { sameStamp, stampOf, type Stamp } from './stamp';

export type CheckRequest = [absolute: string, claim: NameClaim];

export interface Checked {
  finding: Finding;
  stamp: Stamp;
  changed: number;
}

/** JSON and an array of numbers cross between threads several times faster than the objects would. */
export interface PackedBatch {
  findings: string;
  /** For each file: size, time of its content, inode, time of any change. */
  stats: Float64Array;
}

const STATS_EACH = 4;

const reach = new LearnedReach();
let arena: Arena | undefined;

/** The quick check of files on a local disk. */
export async function checkBatch(requests: CheckRequest[]): Promise<PackedBatch> {
  const findings = new Array<Finding | null>(requests.length).fill(null);
  const numbers = new Float64Array(STATS_EACH * requests.length);
  for (const [index, [absolute, claim]] of requests.entries()) {
    const file = openDirectly(absolute);
    if (!file) continue;
    const { stats } = file;
    try {
      if (!stats.isFile()) continue;
      const source = new FileSource(stats.size, file, {}, reach);
      const loading = source.loadEnds((arena ??= new Arena()).clear());
      if (loading) await loading;
      const finding = skimLoaded(source) ?? (await checkFile(source, claim, 'quick'));
      if (!finding || (isDamaged(finding) && hasChanged(absolute, stampOf(stats)))) continue;
      if (finding.verdict === 'whole') reach.learn(source.needed);
      findings[index] = finding;
      numbers.set([stats.size, stats.mtimeMs, stats.ino, stats.ctimeMs], STATS_EACH * index);
    } catch (error) {
      unlessStorageError(error);
    } finally {
      file.close();
    }
  }
  return { findings: JSON.stringify(findings), stats: numbers };
}

function hasChanged(absolute: string, stamp: Stamp): boolean {
  const stats = statDirectly(absolute);
  return !sameStamp(stamp, stats && stampOf(stats));
}

/** Null for each file that is no checkpoint, could not be read, or changed meanwhile. */
export function unpack({ findings, stats }: PackedBatch): (Checked | null)[] {
  return (JSON.parse(findings) as (Finding | null)[]).map((finding, index) => {
    const numberAt = (place: number): number => stats[STATS_EACH * index + place] as number;
    const stamp: Stamp = { kind: 'file', size: numberAt(0), modified: numberAt(1), inode: numberAt(2) };
    return finding && { finding, stamp, changed: numberAt(3) };
  });
}
