import type { CheckAnswers as Answers, CheckRequest } from './check-batch';
import type { WorkerPool } from './worker-pool';

/** The main thread checks this many files sooner than a worker would start. */
const FILES_BEFORE_WORKERS = 100;
export const BATCH_FILES = 64;
/** This many batches keep a worker busy, and still let an urgent file through soon. */
const BATCHES_IN_FLIGHT = 8;

interface Batch {
  requests: CheckRequest[];
  /** One callback for each caller. Each is given the whole batch's answers. */
  askers: ((answers: Answers) => void)[];
}

/** Hands the quick check of local files to other cores, in batches, the urgent files first. */
export class CheckBatcher {
  private asked = 0;
  private inFlight = 0;
  private isDue = false;
  private readonly waiting: Record<'urgent' | 'other', Batch[]> = { urgent: [], other: [] };

  constructor(private readonly workers: WorkerPool) {}

  check(requests: CheckRequest[], urgent = false): Promise<Answers> {
    this.asked += requests.length;
    if (!this.isDue) setImmediate(() => this.send());
    this.isDue = true;
    const batches = urgent ? this.waiting.urgent : this.waiting.other;
    let batch = batches.at(-1);
    if (!batch || batch.requests.length >= BATCH_FILES) batches.push((batch = { requests: [], askers: [] }));
    const end = batch.requests.push(...requests);
    return new Promise((resolve) => batch.askers.push((answers) => resolve(answers.slice(end - requests.length, end))));
  }

  private send(): void {
    this.isDue = false;
    while (this.inFlight < BATCHES_IN_FLIGHT) {
      const batch = this.waiting.urgent.shift() ?? this.waiting.other.shift();
      if (!batch) return;
      this.inFlight++;
      void this.perform(batch.requests).then((answers) => {
        this.inFlight--;
        this.send();
        for (const asker of batch.askers) asker(answers);
      });
    }
  }

  private async perform(requests: CheckRequest[]): Promise<Answers> {
    // A file with no answer is left to the caller.
    return (this.asked > FILES_BEFORE_WORKERS && (await this.workers.run('checkFiles', requests))) || [];
  }
}
