import { fork } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ArgumentsOf, EngineMethod, ResultOf } from '../../app/model/commands/table';
import { Failure, fromAnswer } from '../../app/model/failure';
import type { Answer, Update } from '../../app/model/protocol/api';
import { ENGINE_ENTRY } from '../built-files';
import { explainExit, type EngineExit } from './exit-cause';
import { environmentWithin, readLimits } from './limits';
import { HEARTBEAT_MS, type Call, type EngineMessage } from './protocol';
import { V8_FLAGS } from './v8-flags';

/** The engine uses no network, and Node takes longer to load a site's certificates than to start. */
const { NODE_EXTRA_CA_CERTS: _, ...inherited } = process.env;
export const engineEnvironment = (): NodeJS.ProcessEnv => ({ ...inherited, ...environmentWithin(readLimits()) });

/** A local disk is read on the engine's main thread, so if one hangs, only its silence shows it. */
const MOST_MISSED_HEARTBEATS = 60;
const SETTLE_MS = 10_000;

export interface EngineProcess {
  stderr: NodeJS.ReadableStream | null;
  send(call: Call): void;
  kill(): void;
}

export interface EngineEvents {
  onMessage(message: EngineMessage): void;
  onExit(exit: EngineExit): void;
}

export type SpawnEngine = (events: EngineEvents) => EngineProcess;

export const forkEngine: SpawnEngine = (events) => {
  // Never inherited: a stuck engine would keep the caller's pipes open.
  const child = fork(ENGINE_ENTRY, {
    env: engineEnvironment(),
    execArgv: [...process.execArgv, ...V8_FLAGS],
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    // A report's text then crosses as it is, and is not quoted and parsed again.
    serialization: 'advanced',
  });
  child.on('message', (message) => events.onMessage(message as EngineMessage));
  // Not `exit`, which can come before the last of what it has printed.
  child.on('close', (status, signal) => events.onExit({ status, signal }));
  child.on('error', (error) => events.onExit({ error }));
  return {
    stderr: child.stderr,
    send: (call) => void (child.connected && child.send(call, () => undefined)),
    kill() {
      child.kill('SIGKILL');
      child.stderr?.destroy();
      if (child.connected) child.disconnect();
      child.unref();
    },
  };
};

/** The host's end of one engine process. */
export class Engine {
  /** The calls that it was working on when it ended. */
  cutOff: Call['method'][] = [];
  private readonly process: EngineProcess;
  private readonly waiting = new Map<number, { method: Call['method']; settle(answer: Answer<unknown>): void }>();
  private calls = 0;
  private log = '';
  private missedHeartbeats = 0;
  private readonly watchdog: NodeJS.Timeout;
  /** Why it answers no more. */
  private ended?: string;

  constructor(
    spawn: SpawnEngine,
    onUpdate: (update: Update) => void = () => undefined,
    onCrash?: (cause: string) => void,
  ) {
    const crash = (cause: string): void => {
      this.end(cause);
      onCrash?.(cause);
    };
    this.process = spawn({
      onMessage: (message) => {
        this.missedHeartbeats = 0;
        if (this.ended || 'alive' in message) return;
        if ('update' in message) return onUpdate(message.update);
        this.waiting.get(message.id)?.settle(message.answer);
        this.waiting.delete(message.id);
      },
      onExit: (exit) => {
        if (!this.ended) crash(explainExit(exit, this.log));
      },
    });
    this.watchdog = setInterval(() => {
      if (++this.missedHeartbeats < MOST_MISSED_HEARTBEATS) return;
      crash('The engine has stopped answering: a disk of this machine may have hung.');
    }, HEARTBEAT_MS).unref();
    this.process.stderr?.on('data', (chunk: Buffer) => (this.log = (this.log + chunk.toString()).slice(-4000)));
  }

  call<M extends EngineMethod>(
    method: M,
    ...[args]: undefined extends ArgumentsOf<M> ? [] : [ArgumentsOf<M>]
  ): Promise<ResultOf<M>> {
    if (this.ended) return Promise.reject(new Failure(this.ended));
    return new Promise((resolve, reject) => {
      const id = ++this.calls;
      const settle = (answer: Answer<unknown>): void =>
        answer.ok ? resolve(answer.value as ResultOf<M>) : reject(fromAnswer(answer));
      this.waiting.set(id, { method, settle });
      this.process.send({ id, method, args });
    });
  }

  /** Lets a repair that is under way finish, and then ends the process. */
  async close(): Promise<void> {
    await Promise.race([this.call('settle').catch(() => undefined), sleep(SETTLE_MS, undefined, { ref: false })]);
    this.kill();
  }

  kill(): void {
    this.end('The folder was closed.');
  }

  private end(reason: string): void {
    if (this.ended) return;
    this.ended = reason;
    this.cutOff = [...this.waiting.values()].map(({ method }) => method);
    clearInterval(this.watchdog);
    for (const call of this.waiting.values()) call.settle({ ok: false, message: reason });
    this.waiting.clear();
    this.process.kill();
  }
}
