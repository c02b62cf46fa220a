/** Runs on the host. It starts an engine for each channel, and passes messages between those and its standard streams. */
import os from 'node:os';
import { createInterface } from 'node:readline';
import { toAnswer } from '../../app/model/failure';
import { RELAY_ENTRY } from '../built-files';
import { forkEngine, type Engine } from '../engine/client';
import { EngineLauncher } from '../engine/launcher';
import { HEARTBEAT_MS, STOP_SIGNALS, type Call } from '../engine/protocol';
import { clearOldEngines } from './old-engines';
import { MARK, MOST_SILENT_BEATS, type FromRelay, type ToRelay } from './protocol';
import { findHomeOf } from './user-home';

const launcher = new EngineLauncher(forkEngine);
const engines = new Map<number, Engine>();
let silentBeats = 0;

const send = (message: FromRelay): void => void process.stdout.write(`${MARK}${JSON.stringify(message)}\n`);

function pass(channel: number, { id, method, args }: Call): void {
  const engine =
    engines.get(channel) ??
    launcher.take({
      onUpdate: (update) => send({ channel, message: { update } }),
      onCrash: (stopped) => send({ channel, stopped }),
    });
  engines.set(channel, engine);
  // The caller has checked the arguments against the method.
  engine.call(method as 'script', args as never).then(
    (value) => send({ channel, message: { id, answer: { ok: true, value } } }),
    (error: unknown) => send({ channel, message: { id, answer: toAnswer(error) } }),
  );
}

/** As on a signal: a change that is under way finishes its step first. */
async function stop(engine: Engine | undefined): Promise<void> {
  await engine?.call('settle').catch(() => undefined);
  engine?.kill();
}

function stopAll(): void {
  launcher.close();
  void Promise.all([...engines.values()].map(stop)).finally(() => process.exit());
}

launcher.prepare();
createInterface({ input: process.stdin })
  .on('line', (line) => {
    silentBeats = 0;
    const message = JSON.parse(line) as ToRelay;
    if ('call' in message) pass(message.channel, message.call);
    else if ('homeOf' in message)
      void findHomeOf(message.homeOf).then((userHome) => send({ user: message.homeOf, userHome }));
    else if ('kill' in message) {
      engines.get(message.channel)?.kill();
      engines.delete(message.channel);
    }
  })
  .on('close', stopAll);
process.stdout.on('error', stopAll);
// A connection that drops can leave half a line.
process.on('uncaughtException', stopAll);
for (const signal of STOP_SIGNALS) process.on(signal, stopAll);
setInterval(() => (++silentBeats > MOST_SILENT_BEATS ? stopAll() : send({ alive: true })), HEARTBEAT_MS);
send({ home: os.homedir() });
clearOldEngines(RELAY_ENTRY);
