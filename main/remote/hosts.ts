import type { RemoteOptions } from '../window-options';
import type { ConnectOptions, Connection } from './connection';

/** How logging in deals with the user: on a terminal, or in the window. `finish` is called when it has worked or failed. */
export type Login = (host: string) => Partial<ConnectOptions> & { finish?(): void };

/** Keeps one connection to each host, so that a user logs in once. */
export class Hosts {
  private readonly connections = new Map<string, Promise<Connection>>();
  private readonly logins = new Map<string, AbortController>();

  constructor(private readonly login: Login) {}

  async connect(host: string, options: RemoteOptions & { timeout: number }): Promise<Connection> {
    const earlier = this.connections.get(host);
    const connection = await earlier;
    if (connection?.isOpen) return connection;
    if (this.connections.get(host) !== earlier) return this.connect(host, options);
    const opening = this.open(host, options);
    this.connections.set(host, opening);
    return opening;
  }

  /** Closes every connection but the one to `kept`, and gives up on those that are still logging in. */
  close(kept?: string): void {
    for (const [host, opening] of this.connections) {
      if (host === kept) continue;
      this.connections.delete(host);
      this.logins.get(host)?.abort();
      opening.then(
        (connection) => connection.close(),
        () => undefined,
      );
    }
  }

  private async open(host: string, options: RemoteOptions & { timeout: number }): Promise<Connection> {
    const { ssh: command, remoteNode, timeout: timeoutSeconds } = options;
    const stop = new AbortController();
    this.logins.set(host, stop);
    // No local command needs this module.
    const { Connection } = await import('./connection');
    const login = this.login(host);
    const signal = AbortSignal.any([stop.signal, ...(login.signal ? [login.signal] : [])]);
    try {
      return await Connection.open(host, { ...login, command, remoteNode, timeoutSeconds, signal });
    } catch (error) {
      if (!stop.signal.aborted) this.connections.delete(host);
      throw error;
    } finally {
      login.finish?.();
    }
  }
}
