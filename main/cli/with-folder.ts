import nodePath from 'node:path';
import { useCaseOf, type EngineMethod } from '../../app/model/commands/table';
import { Failure } from '../../app/model/failure';
import type { Update } from '../../app/model/protocol/api';
import { describeActivity } from '../../app/text/progress';
import { Engine, forkEngine } from '../engine/client';
import { STOP_SIGNALS } from '../engine/protocol';
import { Hosts } from '../remote/hosts';
import { locate } from '../remote/locate';
import { sessionOptionsOf } from '../window-options';
import type { ReadOptions } from '../../app/model/commands/read-flags';
import { flushOutput, showProgress, warn } from './terminal';
import { loginOnTerminal } from './terminal-login';

/** `npx`, `timeout` and Slurm pass on a signal that the whole group has had, so a quick repeat is not a second request. */
const SAME_REQUEST_MS = 2000;
const CUT_OFF =
  'Some changes may have been made: "scan" shows how things stand, and the next fix or undo puts right what was begun.';
const WRITE_CUT_OFF = 'The new file is either whole or not there, but its temp file may be left.';
const CUT_OFF_IN: Partial<Record<EngineMethod, string>> = {
  seal: 'Some runs may have been sealed, and no SHA256SUMS is half written. Seal again to finish.',
  salvageTo: WRITE_CUT_OFF,
  exportTo: WRITE_CUT_OFF,
};

export const hosts = new Hosts(loginOnTerminal);

export interface OpenFolder {
  engine: Engine;
  /** Absent for this machine. */
  host?: string;
  /** The path that was given, without its host. It is absolute, and its links are not followed. */
  given: string;
  /** Makes a second operand absolute. It must be on the same machine, whose name it may leave out. */
  resolveBeside: (address: string) => Promise<string>;
  root: string;
  /** The file's name, if a file was opened and not a folder. */
  file?: string;
}

interface CommandOptions extends ReadOptions {
  newestOnly?: boolean;
  quickOnly?: boolean;
  onBytes?: (bytes: number) => void;
  /** Asks for the reports as they change. */
  onUpdate?: (update: Update) => void;
  /** The command changes files, so it owes an account of itself if it is stopped. */
  changes?: boolean;
}

/**
 * Runs a command against an engine of its own, with progress on a terminal. On a signal, a change finishes the step
 * that it is in and `work` reports it. The process then dies of that signal, so that a calling script stops too.
 */
export async function withFolder<T>(
  address: string,
  options: CommandOptions,
  work: (folder: OpenFolder) => Promise<T>,
): Promise<T> {
  const { host, path } = await locate(address);
  const connection = host === undefined ? undefined : await hosts.connect(host, options);
  const resolve = (one: string): Promise<string> => connection?.resolve(one) ?? Promise.resolve(nodePath.resolve(one));
  const given = await resolve(path);
  const resolveBeside = async (other: string): Promise<string> => {
    const found = await locate(other);
    if (found.host === undefined || found.host === host) return resolve(found.path);
    throw new Failure(`${other} is on another machine than ${address}. Both must be on one.`);
  };
  const engine = new Engine(connection?.spawn ?? forkEngine, (update) => {
    const { activity } = update;
    options.onUpdate?.(update);
    if (activity?.bytes) options.onBytes?.(activity.bytes);
    if (activity !== undefined) showProgress(activity ? describeActivity(activity) : undefined);
  });
  let stop: { signal: NodeJS.Signals; time: number } | undefined;
  let isKilledByUs = false;
  const onSignal = (signal: NodeJS.Signals): void => {
    if (stop) {
      if (Date.now() - stop.time > SAME_REQUEST_MS) engine.kill();
      return;
    }
    stop = { signal, time: Date.now() };
    engine.call('settle').then(
      (wasChanging) => {
        isKilledByUs = !wasChanging;
        if (isKilledByUs) engine.kill();
      },
      () => undefined,
    );
  };
  for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
  try {
    const { newestOnly, quickOnly, onUpdate } = options;
    const opened = await engine.call('open', {
      ...sessionOptionsOf(given, options),
      newestOnly,
      quickOnly,
      streaming: onUpdate !== undefined,
    });
    return await work({ engine, host, given, resolveBeside, root: opened.root, file: opened.file });
  } catch (error) {
    showProgress(undefined);
    const isCutOff = !isKilledByUs && engine.cutOff.some((method) => useCaseOf(method).changes);
    const state = engine.cutOff.map((method) => CUT_OFF_IN[method]).find(Boolean) ?? CUT_OFF;
    if (stop && options.changes) warn(isCutOff ? `Stopped at once. ${state}` : 'Stopped. Nothing was changed.');
    throw isCutOff && error instanceof Failure ? new Failure(`${error.message} ${state}`) : error;
  } finally {
    engine.kill();
    for (const signal of STOP_SIGNALS) process.off(signal, onSignal);
    if (stop) {
      await flushOutput();
      process.kill(process.pid, stop.signal);
    }
  }
}

export async function check(engine: Engine, { deep, values }: { deep?: boolean; values?: boolean }): Promise<void> {
  await engine.call('rescan');
  if (deep ?? values) await engine.call('deepCheck', { values });
}
