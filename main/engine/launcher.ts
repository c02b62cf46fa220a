import type { Update } from '../../app/model/protocol/api';
import { Engine, type SpawnEngine } from './client';

interface Listener {
  onUpdate?(update: Update): void;
  onCrash?(cause: string): void;
}

/** Starts engine processes. It can start one before a folder is picked, so that opening that folder is faster. */
export class EngineLauncher {
  private spare?: { engine: Engine; listener: Listener };
  private isClosed = false;

  constructor(private readonly spawn: SpawnEngine) {}

  prepare(): void {
    if (!this.isClosed) this.spare ??= this.start();
  }

  take(listener: Listener = {}): Engine {
    const taken = this.spare ?? this.start();
    this.spare = undefined;
    taken.listener = listener;
    return taken.engine;
  }

  close(): void {
    this.isClosed = true;
    this.spare?.engine.kill();
    this.spare = undefined;
  }

  private start(): { engine: Engine; listener: Listener } {
    const engine = new Engine(
      this.spawn,
      (update) => started.listener.onUpdate?.(update),
      (cause) => started.listener.onCrash?.(cause),
    );
    const listener: Listener = { onCrash: () => (this.spare = undefined) };
    const started = { engine, listener };
    return started;
  }
}
