/** The engine's process. All storage I/O happens here, because only ending a process frees a call that hangs. */
import { Failure, toAnswer } from '../../app/model/failure';
import { WorkerPool } from '../../app/scan/reads/worker-pool';
import { createEngine } from '../../app/session/engine-api';
import { WORKER_ENTRY } from '../built-files';
import { builtInFrameworks } from './frameworks';
import { HEARTBEAT_MS, type Call, type EngineMessage } from './protocol';

const TIME_TO_REPORT_MS = 1000;

/** Set only in an Electron utility process. */
const { parentPort } = process as Partial<typeof process>;
const callEngine = createEngine({ frameworks: builtInFrameworks, workers: new WorkerPool(WORKER_ENTRY) }, (update) =>
  send({ update }),
);

function send(message: EngineMessage): void {
  if (parentPort) parentPort.postMessage(message);
  else if (process.connected) process.send?.(message, undefined, undefined, () => undefined);
}

function receive(call: Call): void {
  callEngine(call.method, call.args).then(
    (value) => send({ id: call.id, answer: { ok: true, value } }),
    (error: unknown) => {
      if (!(error instanceof Failure)) console.error(error);
      send({ id: call.id, answer: toAnswer(error) });
    },
  );
}

/** `process.exit` would wait for a thread that is stuck on a dead mount. */
const die = (): boolean => process.kill(process.pid, 'SIGKILL');

if (parentPort) parentPort.on('message', ({ data }) => receive(data as Call));
else process.on('message', receive);
// Ctrl-C reaches the whole process group, and the host then says what to do.
process.on('SIGINT', () => undefined);
// A scheduler warns every process of a job with these. Node would start its debugger, or die.
for (const signal of ['SIGUSR1', 'SIGUSR2']) process.on(signal, () => undefined);
// These signals may reach the engine alone. It finishes its step, and gives a host that got them too time to report.
for (const signal of ['SIGTERM', 'SIGHUP']) {
  process.on(signal, () => {
    console.error(`it was sent ${signal}`);
    void callEngine('settle').finally(() => setTimeout(die, TIME_TO_REPORT_MS));
  });
}
// The host may have died, and closed the pipe.
process.stderr.on('error', () => undefined);
process.on('disconnect', () => void callEngine('settle').finally(die));
process.on('unhandledRejection', (error) => {
  console.error(error);
  die();
});
// Electron shows any `*.asar` as a folder. The packaged engine lies outside the app's own archive, so it can do without.
process.noAsar = true;
setInterval(() => send({ alive: true }), HEARTBEAT_MS).unref();
