import type { Checked, CheckRequest } from '../storage/check-batch';
import { inWorker, startWorkers } from '../workers';

/** This many are done before a worker would have started. */
const FILES_BEFORE_WORKERS = 100;
const BATCH = 64;
/** Enough to keep a worker busy while the main thread is, and few enough for an urgent file to get through. */
const BATCHES_IN_FLIGHT = 8;

interface Batch {
  requests: CheckRequest[];
  answers: ((checked: Checked | null) => void)[];
}

/** Hands the quick check of local files to other cores, in batches, the urgent files first. */
export class Offloader {
  private asked = 0;
  private inFlight = 0;
  private isDue = false;
  private readonly waiting: Record<'urgent' | 'other', Batch[]> = { urgent: [], other: [] };

  prepare(): void {
    startWorkers('one-fewer');
  }

  /** Null leaves the file to the caller. */
  check(request: CheckRequest, urgent = false): Promise<Checked | null> {
    this.asked++;
    if (!this.isDue) setImmediate(() => this.send());
    this.isDue = true;
    const batches = urgent ? this.waiting.urgent : this.waiting.other;
    let batch = batches.at(-1);
    if (!batch || batch.requests.length === BATCH) batches.push((batch = { requests: [], answers: [] }));
    batch.requests.push(request);
    return new Promise((resolve) => batch.answers.push(resolve));
  }

  private send(): void {
    this.isDue = false;
    while (this.inFlight < BATCHES_IN_FLIGHT) {
      const batch = this.waiting.urgent.shift() ?? this.waiting.other.shift();
      if (!batch) return;
      this.inFlight++;
      void this.perform(batch.requests).then((results) => {
        this.inFlight--;
        this.send();
        batch.answers.forEach((answer, index) => answer(results?.[index] ?? null));
      });
    }
  }

  private async perform(check: CheckRequest[]): Promise<(Checked | null)[] | undefined> {
    return this.asked > FILES_BEFORE_WORKERS ? await inWorker({ check }, 'one-fewer') : undefined;
  }
}
