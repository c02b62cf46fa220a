import type { Whole } from '../formats/finding';
import { skimFile } from '../formats/torch/skim';
import { unlessStorageError } from './errors';
import { FileSource, LearnedReach } from './file-source';
import { openDirectly } from './open-file';
import { stampOf, type Stamp } from './stamp';

export interface Skim {
  finding: Whole;
  stamp: Stamp;
  changed: number;
}

const reach = new LearnedReach();
/** Nothing that is read outlives its file's skim, so one buffer serves them all. */
const arena = Buffer.allocUnsafeSlow(2 ** 20);
let used = 0;

function allocate(length: number): Buffer {
  const start = used;
  used += Math.ceil(length / 8) * 8;
  return used <= arena.length ? arena.subarray(start, start + length) : Buffer.allocUnsafe(length);
}

/** Skims files on a local disk, by absolute path. Null for each that is not plainly whole. */
export async function skimBatch(paths: string[]): Promise<(Skim | null)[]> {
  const skims: (Skim | null)[] = [];
  for (const path of paths) {
    used = 0;
    const file = openDirectly(path);
    const source = file?.stats.isFile() && new FileSource(file.stats.size, { ...file, allocate }, {}, reach);
    const finding = source && (await skimFile(source).catch(unlessStorageError));
    file?.close();
    if (source && finding) reach.learn(source.needed);
    skims.push(file && finding ? { finding, stamp: stampOf(file.stats), changed: file.stats.ctimeMs } : null);
  }
  return skims;
}
