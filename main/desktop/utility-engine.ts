import { PassThrough, type Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { utilityProcess } from 'electron';
import { ENGINE_ENTRY } from '../built-files';
import { engineEnvironment, type SpawnEngine } from '../engine/client';
import { decodeExitCode } from '../engine/exit-cause';

const LAST_WORDS_MS = 1000;

/** Electron drops a stream's listeners right after `exit`, which can come before the last of what was printed. */
async function readToEnd(stream: Readable, onData: (chunk: Buffer) => void): Promise<void> {
  await Promise.resolve();
  stream.off('data', onData).on('data', onData).resume();
  await finished(stream, { writable: false, signal: AbortSignal.timeout(LAST_WORDS_MS) }).catch(() => undefined);
}

/** `child_process.fork` would need the RunAsNode fuse, which the packaged app turns off. */
export const spawnUtilityEngine: SpawnEngine = (events) => {
  const child = utilityProcess.fork(ENGINE_ENTRY, [], {
    env: engineEnvironment(),
    stdio: 'pipe',
    serviceName: 'Checkpoint Triage engine',
  });
  child.on('message', (message) => events.onMessage(message as Parameters<typeof events.onMessage>[0]));
  const log = new PassThrough();
  const record = (chunk: Buffer | string): void => void log.write(chunk);
  const stderr = (child.stderr as Readable).on('data', record);
  // With no listener, `error` would throw in this process. `exit` follows it.
  child.on('error', (_type, location, report) =>
    record(`\nfatal error in V8: ${/"event": *"([^"]+)"/.exec(report)?.[1] ?? location}\n`),
  );
  child.on('exit', (code) => {
    void readToEnd(stderr, record).then(() => events.onExit(decodeExitCode(code, process.platform)));
  });
  child.stdout?.resume();
  return {
    stderr: log,
    send: (call) => child.postMessage(call),
    kill() {
      // Its own `kill` is only SIGTERM, which a process stuck on a dead mount may never act on.
      const killNow = (): void => {
        try {
          if (child.pid !== undefined) process.kill(child.pid, 'SIGKILL');
        } catch {
          // It has just ended by itself.
        }
      };
      if (child.pid === undefined) child.once('spawn', killNow);
      else killNow();
    },
  };
};
