import fs from 'node:fs/promises';
import nodePath from 'node:path';

const UNUSED_MS = 7 * 86_400_000;
const MARK_EVERY_MS = 3_600_000;
const ENGINE_NAME = /^[\da-f]{16}$/;
const NODE_NAME = /^node-v\d/;

/** Removes the folders so named that have not been used for a week, and marks `own` as used. */
async function sweep(parent: string, pattern: RegExp, own: string): Promise<void> {
  const now = new Date();
  for (const name of (await fs.readdir(parent)).filter((one) => pattern.test(one))) {
    const folder = nodePath.join(parent, name);
    if (folder === own) await fs.utimes(folder, now, now);
    else if (now.getTime() - (await fs.lstat(folder)).mtimeMs > UNUSED_MS) await fs.rm(folder, { recursive: true });
  }
}

/**
 * Clears the engines and the copies of Node that other versions have sent to this host. Another machine may be using one
 * of them now, so each relay keeps dating its own. A failure only leaves them for the next time.
 */
export function clearOldEngines(relay: string): void {
  const own = nodePath.dirname(relay);
  const [engines, cache] = [nodePath.resolve(own, '..'), nodePath.resolve(own, '../..')];
  if (!ENGINE_NAME.test(nodePath.basename(own)) || nodePath.basename(engines) !== 'engines') return;
  const clear = (): void =>
    void Promise.allSettled([
      sweep(engines, ENGINE_NAME, own),
      sweep(cache, NODE_NAME, nodePath.dirname(process.execPath)),
    ]);
  clear();
  setInterval(clear, MARK_EVERY_MS).unref();
}
