import { fork, type ChildProcess } from 'node:child_process';
import { SENTINEL_ENTRY } from '../built-files';
import { engineEnvironment } from '../engine/client';
import type { Orders } from './sentinel-entry';

const RESTART_MS = 1000;

/** The host's end of the sentinel. One that dies is replaced, since the lock needs its heartbeat. */
export class Sentinel {
  onChange: () => void = () => undefined;
  private readonly orders: Orders = {};
  private process = this.start();
  private isClosed = false;

  get pid(): number | undefined {
    return this.process.pid;
  }

  order(orders: Orders): void {
    Object.assign(this.orders, orders);
    if (this.process.connected) this.process.send(orders, () => undefined);
  }

  close(): void {
    this.isClosed = true;
    this.process.kill('SIGKILL');
    if (this.process.connected) this.process.disconnect();
    this.process.unref();
  }

  private start(): ChildProcess {
    const child = fork(SENTINEL_ENTRY, {
      env: { ...engineEnvironment(), UV_THREADPOOL_SIZE: '2' },
      execArgv: ['--v8-pool-size=1', '--max-semi-space-size=1'],
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    child.on('message', () => this.onChange());
    child.on('error', () => undefined);
    child.on('close', () =>
      setTimeout(() => {
        if (this.isClosed) return;
        this.process = this.start();
        this.order(this.orders);
      }, RESTART_MS).unref(),
    );
    return child;
  }
}
