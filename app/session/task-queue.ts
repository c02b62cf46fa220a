import pLimit from 'p-limit';
import { CANCELLED, Failure } from '../model/failure';
import type { Activity } from '../model/protocol/api';
import type { DeepControl } from '../scan/deep/deep-check';
import type { Publisher } from './publisher';

type Task = Activity['task'];

const CHANGING_TASKS: Task[] = ['apply', 'undo', 'verify', 'purge', 'salvage', 'export', 'seal'];

export interface TaskControl extends DeepControl {
  /** Stops a change after the step that it is in. */
  signal: AbortSignal;
  /** Shows that the task has gone on to another kind of work. */
  onPhase: (task: Task, totalBytes?: number) => void;
  beforeChange: () => void;
}

interface Turn {
  task: Task;
  stop: AbortController;
  hasChanged: boolean;
  isAbandoned: boolean;
  /** Ends the wait for the task, which may be stuck on the storage. */
  stopWaiting?: () => void;
}

/** Runs a session's tasks one at a time, in the order in which they were asked for, and shows their progress. */
export class TaskQueue {
  private readonly inTurn = pLimit(1);
  private turn?: Turn;
  private isClosing = false;

  constructor(
    private readonly publisher: Publisher,
    private readonly afterEach: () => Promise<void>,
  ) {}

  run<T>(task: Task, work: (control: TaskControl) => Promise<T>): Promise<T> {
    const result = this.inTurn(() => this.take(task, work));
    if (this.turn) this.publisher.set({ waiting: this.inTurn.pendingCount });
    return result;
  }

  /** A task that has written nothing ends at once, and can then never write. Any other finishes its step. */
  cancel(): void {
    const { turn } = this;
    if (!turn) return;
    turn.stop.abort();
    turn.isAbandoned = !turn.hasChanged;
    if (turn.isAbandoned) turn.stopWaiting?.();
  }

  /** Takes no more tasks, and stops the present one. Resolves once no change is under way, and says whether one was. */
  async close(): Promise<boolean> {
    this.isClosing = true;
    this.turn?.stop.abort();
    const isChanging = this.turn !== undefined && CHANGING_TASKS.includes(this.turn.task);
    if (isChanging) await this.inTurn(() => undefined);
    return isChanging;
  }

  private async take<T>(task: Task, work: (control: TaskControl) => Promise<T>): Promise<T> {
    if (this.isClosing) throw new Failure(CANCELLED);
    const { publisher } = this;
    const turn: Turn = { task, stop: new AbortController(), hasChanged: false, isAbandoned: false };
    const abandoned = new Promise<void>((resolve) => (turn.stopWaiting = resolve));
    this.turn = turn;
    publisher.set({ waiting: this.inTurn.pendingCount });
    publisher.begin(task);
    try {
      return await Promise.race([
        work(this.controlOf(turn)),
        abandoned.then(() => Promise.reject(new Failure(CANCELLED))),
      ]);
    } catch (error) {
      throw turn.stop.signal.aborted && !(error instanceof Failure) ? new Failure(CANCELLED) : error;
    } finally {
      // What follows only reads, so it too can be cancelled.
      turn.hasChanged = false;
      await Promise.race([this.afterEach(), abandoned]);
      this.turn = undefined;
      publisher.begin(null);
      publisher.flush();
    }
  }

  private controlOf(turn: Turn): TaskControl {
    const { publisher } = this;
    const onPhase: TaskControl['onPhase'] = (task, bytes) => {
      if (!turn.isAbandoned) publisher.begin(task, bytes);
    };
    return {
      signal: turn.stop.signal,
      onPhase,
      onPlanned: (bytes) => onPhase(turn.task, bytes),
      onBytes: (bytes) => {
        if (!turn.isAbandoned) publisher.advance(0, bytes);
      },
      beforeChange() {
        if (turn.isAbandoned) throw new Failure(CANCELLED);
        turn.hasChanged = true;
      },
    };
  }
}
