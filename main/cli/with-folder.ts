import { describeActivity } from '../../app/text/progress';
import { Engine, forkEngine } from '../engine/client';
import { sessionOptionsOf, type ReadOptions } from '../window-options';
import { showProgress } from './terminal';

export interface OpenFolder {
  engine: Engine;
  root: string;
  /** If the path was a file's. */
  file?: string;
}

/** Runs a command against an engine of its own, with progress on a terminal. */
export async function withFolder<T>(
  path: string,
  options: ReadOptions & { newestOnly?: boolean; onBytes?: (bytes: number) => void },
  work: (folder: OpenFolder) => Promise<T>,
): Promise<T> {
  const engine = new Engine(forkEngine, ({ activity }) => {
    if (activity?.bytes) options.onBytes?.(activity.bytes);
    if (activity !== undefined) showProgress(activity ? describeActivity(activity) : undefined);
  });
  const interrupt = (): void => {
    showProgress(undefined);
    // Die of the signal itself, so that a calling script stops too.
    void engine
      .call('settle')
      .catch(() => undefined)
      .then(() => process.kill(process.pid, 'SIGINT'));
  };
  process.once('SIGINT', interrupt);
  try {
    const opened = await engine.call('open', { ...sessionOptionsOf(path, options), newestOnly: options.newestOnly });
    return await work({ engine, ...opened });
  } finally {
    process.off('SIGINT', interrupt);
    engine.kill();
  }
}

export async function check(engine: Engine, { deep, values }: { deep?: boolean; values?: boolean }): Promise<void> {
  await engine.call('rescan');
  if (deep ?? values) await engine.call('deepCheck', { values });
}
