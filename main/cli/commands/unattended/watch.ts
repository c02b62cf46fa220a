import nodePath from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, Outage } from '../../../../app/model/failure';
import { spellAddress } from '../../../../app/model/protocol/address';
import type { Update } from '../../../../app/model/protocol/api';
import { applyUpdate, changesOf, EMPTY_SNAPSHOT } from '../../../../app/model/protocol/snapshot';
import { Alarms } from '../../../alarms/alarms';
import { STOP_SIGNALS } from '../../../engine/protocol';
import { locate } from '../../../remote/locate';
import type { Options } from '../../program';
import { print, warn } from '../../terminal';
import { withFolder } from '../../with-folder';

type WatchOptions = Options<'watch'>;

const LOOK_EVERY_MS = 1000;
const RECONNECT_MS = 5000;

async function alarmsFor(path: string, { json, exec }: WatchOptions): Promise<Alarms> {
  const address = await locate(path);
  const place = address.host === undefined ? nodePath.resolve(path) : spellAddress(address);
  return new Alarms(place, { json, exec, warn, print: (line) => print([line]) });
}

/** A path that has never been read is more likely mistyped than away. */
function noteFailure(alarms: Alarms, error: unknown, wasRead: boolean): void {
  if (!(error instanceof Failure) || !(wasRead || error instanceof Outage)) throw error;
  alarms.noteAway(error.message);
}

/** Returns the exit status for this path. */
async function lookOnce(path: string, options: WatchOptions): Promise<number> {
  const alarms = await alarmsFor(path, options);
  const wasRead = await alarms.recall();
  await withFolder(path, { ...options, quickOnly: true }, async ({ engine }) => {
    await engine.call('rescan');
    await engine.call('readLogs', {});
    const report = await engine.call('report');
    alarms.look(report.root, changesOf(report), report.space);
  }).catch((error: unknown) => noteFailure(alarms, error, wasRead));
  const isDelivered = await alarms.flush();
  await alarms.remember();
  return isDelivered ? Number(alarms.told > 0) : 2;
}

/** Follows a folder until its storage or its host fails. */
function follow(path: string, options: WatchOptions, alarms: Alarms, onOpen: () => void): Promise<never> {
  let snapshot = EMPTY_SNAPSHOT;
  const onUpdate = (update: Update): void => void (snapshot = applyUpdate(snapshot, update));
  return withFolder(path, { ...options, onUpdate }, async ({ engine, root }) => {
    await engine.call('rescan');
    await engine.call('setWatchMode', { mode: 'poll', isUnattended: true });
    for (;;) {
      await sleep(LOOK_EVERY_MS);
      // This fails once the engine has gone.
      await engine.call('setHidden', { hidden: false });
      if (snapshot.trouble !== null) throw new Outage(snapshot.trouble);
      onOpen();
      alarms.look(root, [...snapshot.folders.values()], snapshot.space);
      await alarms.flush();
    }
  });
}

/** After an outage it starts anew, so that nothing is judged by what it knew before. */
async function keepFollowing(path: string, options: WatchOptions, isStopping: () => boolean): Promise<void> {
  const alarms = await alarmsFor(path, options);
  let wasRead = false;
  while (!isStopping()) {
    await follow(path, options, alarms, () => (wasRead = true)).catch((error: unknown) => {
      if (!isStopping()) noteFailure(alarms, error, wasRead);
    });
    await alarms.flush();
    await sleep(RECONNECT_MS);
  }
}

/** A path that cannot be opened is named, and the others are still watched. */
export async function watch(paths: string[], options: WatchOptions): Promise<number> {
  const giveUp = (error: unknown): number => {
    if (!(error instanceof Failure)) throw error;
    warn(`ckpt-triage: ${error.message}`);
    return 2;
  };
  if (options.once) {
    let status = 0;
    for (const path of paths) status = Math.max(status, await lookOnce(path, options).catch(giveUp));
    return status;
  }
  let isStopping = false;
  process.setMaxListeners(0);
  for (const signal of STOP_SIGNALS)
    process.once(signal, () => {
      isStopping = true;
      // Whoever has a folder open dies of the signal once that is closed.
      if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
    });
  await Promise.all(paths.map((path) => keepFollowing(path, options, () => isStopping).catch(giveUp)));
  return 2;
}
