import { inWorker } from '../workers';
import type { Skim } from '../storage/skim-batch';

/** A few files are done before a worker has started. */
const FILES_BEFORE_WORKERS = 300;
const BATCH = 32;

/** Hands the quick check of local files to other cores, in batches. */
export class Skimmer {
  private asked = 0;
  private waiting: { path: string; resolve(skim: Skim | null): void }[] = [];

  /** Null leaves the file to the ordinary check. */
  skim(path: string): Promise<Skim | null> | null {
    if (++this.asked <= FILES_BEFORE_WORKERS) return null;
    if (this.waiting.length === 0) setImmediate(() => this.send());
    return new Promise((resolve) => {
      if (this.waiting.push({ path, resolve }) === BATCH) this.send();
    });
  }

  private send(): void {
    const batch = this.waiting.splice(0);
    if (batch.length === 0) return;
    const paths = batch.map(({ path }) => path);
    void inWorker<(Skim | null)[]>({ skim: paths }, 'one-fewer').then((skims) =>
      batch.forEach((one, index) => one.resolve(skims?.[index] ?? null)),
    );
  }
}
