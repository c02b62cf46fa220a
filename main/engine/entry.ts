/** The engine's process. All storage I/O happens here, because only ending a process frees a call that hangs. */
import { browse, type Opening } from '../../app/engine/browse';
import { Session, type SessionOptions } from '../../app/engine/session';
import { Failure, toAnswer } from '../../app/failure';
import { useWorkers } from '../../app/workers';
import { WORKER_ENTRY } from '../built-files';
import { printedReport, type ReportStyle } from '../cli/report-text';
import { HEARTBEAT_MS, type Call, type EngineMessage } from './protocol';

const TIME_TO_REPORT_MS = 1000;

/** Set only in an Electron utility process. */
const { parentPort } = process as Partial<typeof process>;
let session: Session | undefined;

function send(message: EngineMessage): void {
  if (parentPort) parentPort.postMessage(message);
  else if (process.connected) process.send?.(message, undefined, undefined, () => undefined);
}

async function dispatch({ method, args }: Call): Promise<unknown> {
  if (method === 'browse') return browse(args as Opening);
  if (method === 'readSavedReport')
    return (await import('../../app/engine/saved-report')).readSavedReport(args as Opening);
  if (method === 'open') {
    session = await Session.open(args as SessionOptions, (update) => send({ update }));
    return session.describe();
  }
  if (method === 'settle') return session?.settle() ?? false;
  if (!session) throw new Failure('No folder is open.');
  if (method === 'printedReport') return printedReport(await session.report(), args as ReportStyle);
  return (session[method] as (args: unknown) => unknown).call(session, args);
}

function receive(call: Call): void {
  dispatch(call).then(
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
// These may reach the engine alone. It finishes its step, and leaves a host that got them too the time to report.
for (const signal of ['SIGTERM', 'SIGHUP']) {
  process.on(signal, () => {
    console.error(`it was sent ${signal}`);
    void Promise.resolve(session?.settle()).finally(() => setTimeout(die, TIME_TO_REPORT_MS));
  });
}
// The host may have died, and closed the pipe.
process.stderr.on('error', () => undefined);
process.on('disconnect', () => void Promise.resolve(session?.settle()).finally(die));
process.on('unhandledRejection', (error) => {
  console.error(error);
  die();
});
// Electron shows any `*.asar` as a folder. The packaged engine lies outside the app's own archive, so it can do without.
process.noAsar = true;
useWorkers(WORKER_ENTRY);
setInterval(() => send({ alive: true }), HEARTBEAT_MS).unref();
