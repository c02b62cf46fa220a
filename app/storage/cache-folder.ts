import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import nodePath from 'node:path';
import { unlessStorageError } from './errors';
import { fromPromise, IoWatchdog } from './io/io-watchdog';
import { userFolder } from './user-folders';

/** A home folder can hang too, and nothing in a cache is worth waiting for. */
const TIMEOUT_SECONDS = 1;

const hashOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 32);

/** Texts by key, in the user's cache folder. One that is damaged, or cannot be read or written, is simply not there. */
export class CacheFolder {
  private readonly watchdog = new IoWatchdog(TIMEOUT_SECONDS);
  private readonly folder: string | undefined;
  private names?: Promise<Set<string>>;

  constructor(name: string) {
    const cache = userFolder('cache');
    this.folder = cache && nodePath.join(cache, name);
  }

  async read(key: string): Promise<string | undefined> {
    this.names ??= this.attempt((folder) => fs.readdir(folder)).then((names) => new Set(names));
    const names = await this.names;
    if (names.size === 0 || !names.has(hashOf(key))) return undefined;
    const stored = await this.attempt((folder) => fs.readFile(nodePath.join(folder, hashOf(key)), 'utf8'));
    const text = stored?.slice(stored.indexOf('\n') + 1);
    return text && stored?.startsWith(`${hashOf(text)}\n`) ? text : undefined;
  }

  async write(key: string, text: string): Promise<void> {
    await this.attempt(async (folder) => {
      await fs.mkdir(folder, { recursive: true, mode: 0o700 });
      await fs.writeFile(nodePath.join(folder, hashOf(key)), `${hashOf(text)}\n${text}`);
    });
  }

  private async attempt<T>(operation: (folder: string) => Promise<T>): Promise<T | undefined> {
    const { folder } = this;
    if (folder === undefined) return undefined;
    return this.watchdog
      .attend(
        fromPromise(() => operation(folder)),
        '.',
      )
      .catch(unlessStorageError);
  }
}
