import { isFolderMethod, useCaseOf } from '../app/model/commands/table';
import { toAnswer } from '../app/model/failure';
import type { Answer, KeptResult, Method } from '../app/model/protocol/api';

export function isLongTask(method: Method): boolean {
  const useCase = isFolderMethod(method) ? useCaseOf(method) : undefined;
  return (useCase?.isLong ?? useCase?.changes) === true;
}

/** Follows a window's long tasks, so that neither they nor their results depend on the page that asked. */
export class LongTasks {
  private readonly underWay = new Set<Promise<unknown>>();
  private results: KeptResult[] = [];
  private count = 0;
  /** The end of the last interruption that has been asked for. */
  private interruption?: Promise<void>;

  constructor(private readonly onResults: (results: KeptResult[]) => void) {}

  /** A task that is asked for after an interruption waits for that, so that it runs with the new settings. */
  async run<T>(task: () => T): Promise<Awaited<T>> {
    while (this.interruption) await this.interruption;
    const running = Promise.resolve(task());
    this.underWay.add(running);
    try {
      return await running;
    } finally {
      this.underWay.delete(running);
    }
  }

  /** Does something that would end the tasks under way, once they have ended by themselves. */
  interrupt(action: () => Promise<void>): Promise<void> {
    const done = Promise.allSettled([this.interruption, ...this.underWay]).then(action);
    const interruption: Promise<void> = done
      .catch(() => undefined)
      .then(() => {
        if (this.interruption === interruption) this.interruption = undefined;
      });
    this.interruption = interruption;
    return done;
  }

  /** Keeps how a seal or a verification ends, in the place of the folder's last. A failure is kept too: silence looks like a pass. */
  async keep(request: Omit<KeptResult, 'id' | 'answer'>, running: Promise<unknown>): Promise<void> {
    const answer: Answer<unknown> = await running.then((value) => ({ ok: true, value }), toAnswer);
    // The page puts that to the user as a question, and asks again.
    if (!answer.ok && answer.untrustedMount) return;
    const others = this.results.filter(({ task, folder }) => task !== request.task || folder !== request.folder);
    this.set([...others, { ...request, id: ++this.count, answer } as KeptResult]);
  }

  dismiss(id: number): void {
    this.set(this.results.filter((result) => result.id !== id));
  }

  private set(results: KeptResult[]): void {
    this.results = results;
    this.onResults(results);
  }
}
