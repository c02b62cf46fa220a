import { checkFile, type NameClaim } from '../formats/check';
import type { Finding } from '../formats/finding';
import { unlessStorageError } from './errors';
import { FileSource, LearnedReach } from './file-source';
import { openDirectly } from './open-file';
import { stampOf, type Stamp } from './stamp';

export type CheckRequest = [absolute: string, claim: NameClaim];

export interface Checked {
  finding: Finding;
  stamp: Stamp;
  changed: number;
}

const reach = new LearnedReach();
/** Nothing that is read outlives its file's check, so one buffer serves them all. */
const arena = Buffer.allocUnsafeSlow(2 ** 20);
let used = 0;

function allocate(length: number): Buffer {
  const start = used;
  used += Math.ceil(length / 8) * 8;
  return used <= arena.length ? arena.subarray(start, start + length) : Buffer.allocUnsafe(length);
}

/** The quick check of files on a local disk. Null for each that is no checkpoint, or that could not be read. */
export async function checkBatch(requests: CheckRequest[]): Promise<(Checked | null)[]> {
  const results: (Checked | null)[] = [];
  for (const [absolute, claim] of requests) {
    used = 0;
    const file = openDirectly(absolute);
    const source =
      file?.stats.isFile() && new FileSource(file.stats.size, { readAt: file.readAt, allocate }, {}, reach);
    const finding = source && (await checkFile(source, claim, 'quick').catch(unlessStorageError));
    file?.close();
    if (source && finding && finding.verdict === 'whole') reach.learn(source.needed);
    results.push(file && finding ? { finding, stamp: stampOf(file.stats), changed: file.stats.ctimeMs } : null);
  }
  return results;
}
