import { utilityProcess } from 'electron';
import { ENGINE_ENTRY } from '../built-files';
import { engineEnvironment, type SpawnEngine } from '../engine/client';

/** `child_process.fork` would need the RunAsNode fuse, which the packaged app turns off. */
export const spawnUtilityEngine: SpawnEngine = (events) => {
  const child = utilityProcess.fork(ENGINE_ENTRY, [], {
    env: engineEnvironment(),
    stdio: 'pipe',
    serviceName: 'Checkpoint Triage engine',
  });
  child.on('message', (message) => events.onMessage(message as Parameters<typeof events.onMessage>[0]));
  child.on('exit', (status) => events.onExit({ status }));
  child.stdout?.resume();
  return {
    stderr: child.stderr,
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
