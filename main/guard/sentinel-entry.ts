/**
 * The small process that stays with a job. It keeps the lock's heartbeat, even if `run` is killed, and says when the
 * folder changes. If the mount hangs, only this process is stuck.
 */
import fs from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { HEARTBEAT_MS, UNWATCHED, type Glimpse, type ProcessMark } from '../../app/model/launch';
import { isRunning } from '../../app/storage/processes';
import { JOB_SIGNALS } from './signals';

export interface Orders {
  record?: string;
  child?: ProcessMark;
  /** One change of these is reported, and then no more until the next orders. */
  watch?: Glimpse[];
}

/** Each round takes the likeliest paths, and a few of the rest in turn. */
const [LIKELIEST, OTHERS] = [12, 4];
const [SHORTEST_ROUND_MS, LONGEST_ROUND_MS] = [100, 2000];
const CHILD_CHECK_MS = 500;

const orders: Orders = {};
const startedAt = Date.now();
const ignore = (): undefined => undefined;

/** Writing the record's first byte again dates it by the storage's own clock, which `utimes` would not. */
async function beat(): Promise<void> {
  if (orders.record === undefined) return;
  const handle = await fs.open(orders.record, 'r+');
  await handle.write('{', 0).finally(() => handle.close());
}

async function hasChanged([path, size, modified]: Glimpse): Promise<boolean> {
  const stats = await fs.stat(path).catch(ignore);
  return stats?.mtimeMs !== modified || (stats.isFile() && stats.size !== size);
}

async function keepWatching(): Promise<void> {
  for (let turn = 0; process.connected; turn += OTHERS) {
    const { watch = [] } = orders;
    const from = LIKELIEST + (turn % Math.max(1, watch.length - LIKELIEST));
    const changes = await Promise.all(
      [...watch.slice(0, LIKELIEST), ...watch.slice(from, from + OTHERS)].map(hasChanged),
    );
    if (changes.includes(true) && orders.watch === watch) {
      orders.watch = [];
      process.send?.('changed', undefined, undefined, ignore);
    }
    // A job that has run for long saves seldom.
    await sleep(Math.min(LONGEST_ROUND_MS, SHORTEST_ROUND_MS + (Date.now() - startedAt) / 100));
  }
}

async function keepBeating(): Promise<never> {
  for (;;) {
    await sleep(HEARTBEAT_MS);
    await beat().catch(ignore);
  }
}

/** A dead `run` is not a dead job. */
async function outliveHost(): Promise<void> {
  const { record, child } = orders;
  const isAtWork = async (): Promise<boolean> => child !== undefined && isRunning(child.pid, child.started);
  await sleep(CHILD_CHECK_MS);
  if (await isAtWork()) void fs.writeFile(`${record}${UNWATCHED}`, '').catch(ignore);
  while (await isAtWork()) await sleep(CHILD_CHECK_MS);
  // `process.exit` would wait for a thread that is stuck on a dead mount.
  process.kill(process.pid, 'SIGKILL');
}

for (const signal of JOB_SIGNALS) process.on(signal, ignore);
process.on('message', (message: Orders) => Object.assign(orders, message));
process.on('disconnect', () => void outliveHost());
void keepWatching();
void keepBeating();
