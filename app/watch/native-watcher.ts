import type { Stats } from 'node:fs';
import { ROOT } from '../model/files/paths';
import type { Disk } from '../storage/disk';

export interface Watcher {
  close(): void;
}

export interface NativeWatchHandlers {
  /** Whether a path is of no interest. `isFolder` is unknown on the first of chokidar's two questions. */
  ignores(path: string, isFolder: boolean | undefined): boolean;
  onChange(path: string): void;
  onReady(): void;
  /** Some changes would go unseen, as happens past the inotify limit. */
  onError(code: string): void;
}

/** Watches a local disk through the system's own events. */
export async function watchNatively(disk: Disk, handlers: NativeWatchHandlers): Promise<Watcher> {
  const { watch } = await import('chokidar');
  const relative = (absolute: string): string => disk.relative(absolute) ?? ROOT;
  const watcher = watch(disk.root, {
    // On Windows this is one recursive watch. A watch on each subfolder would keep its parent from being renamed.
    backend: 'auto',
    ignoreInitial: true,
    ignorePermissionErrors: true,
    followSymlinks: false,
    // chokidar's "atomic" mode hides some temp files, and those are what we look for.
    atomic: false,
    ignored: (absolute: string, stats?: Stats) => handlers.ignores(relative(absolute), stats?.isDirectory()),
  });
  watcher.on('all', (_event, absolute) => handlers.onChange(relative(absolute)));
  watcher.on('ready', () => handlers.onReady());
  watcher.on('error', (error) => handlers.onError((error as NodeJS.ErrnoException).code ?? 'an error'));
  return { close: () => void watcher.close() };
}
