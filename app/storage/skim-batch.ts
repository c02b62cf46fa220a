import type { Whole } from '../formats/finding';
import { skimFile } from '../formats/torch/skim';
import { unlessStorageError } from './errors';
import { FileSource } from './file-source';
import { openDirectly } from './open-file';
import { stampOf, type Stamp } from './stamp';

export interface Skim {
  finding: Whole;
  stamp: Stamp;
  changed: number;
}

/** Skims files on a local disk, by absolute path. Null for each that is not plainly whole. */
export async function skimBatch(paths: string[]): Promise<(Skim | null)[]> {
  const skims: (Skim | null)[] = [];
  for (const path of paths) {
    const file = openDirectly(path);
    const source = file?.stats.isFile() && new FileSource(file.stats.size, file, {});
    const finding = source && (await skimFile(source).catch(unlessStorageError));
    file?.close();
    skims.push(file && finding ? { finding, stamp: stampOf(file.stats), changed: file.stats.ctimeMs } : null);
  }
  return skims;
}
