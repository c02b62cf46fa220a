import { posix } from 'node:path';
import { Failure, messageOf, Outage } from '../../app/model/failure';
import { formatDuration } from '../../app/text/wording';
import type { EngineEvents, SpawnEngine } from '../engine/client';
import { HEARTBEAT_MS, STOP_SIGNALS, type Call } from '../engine/protocol';
import { install, type InstallOptions } from './install';
import { MOST_SILENT_BEATS, type ToRelay } from './protocol';
import { LoginRefused, Ssh, type SshOptions } from './ssh';
import { splitAtUser } from './user-home';
import type * as Validate from './validate';

export interface ConnectOptions extends SshOptions, InstallOptions {
  /** Gives up on logging in. */
  signal?: AbortSignal;
  onLogin?: () => void;
}

interface Channel {
  events: EngineEvents;
  /** The calls that have not been answered, by their ids. */
  methods: Map<number, Call['method']>;
}

/** One ssh connection to a host, over which any number of engines can be started there. */
export class Connection {
  isOpen = true;
  private readonly channels = new Map<number, Channel>();
  /** Those who wait to be told a user's home folder. */
  private readonly homesWanted = new Set<{ user: string; settle: (home: string | null | Outage) => void }>();
  private channelsStarted = 0;
  private lostBecause?: string;
  private silentBeats = 0;
  private readonly heartbeat: NodeJS.Timeout;

  static async open(host: string, options: ConnectOptions): Promise<Connection> {
    const ssh = new Ssh(host, options);
    const giveUp = (): void => ssh.close(true);
    // ssh ignores these signals, and would be left asking for a password.
    const onSignal = (signal: NodeJS.Signals): void => {
      giveUp();
      if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
    };
    for (const signal of STOP_SIGNALS) process.once(signal, onSignal);
    options.signal?.addEventListener('abort', giveUp);
    try {
      // The validators load while ssh logs in.
      const [start, validate] = await Promise.all([
        install(ssh, options, () => options.onLogin?.()),
        import('./validate'),
      ]);
      const hello = validate.parseFromRelay(await ssh.exchange(start, options.timeoutSeconds * 1000));
      if (!hello || !('home' in hello)) throw new Failure('What answered is not the engine.');
      return new Connection(ssh, hello.home, validate, options.timeoutSeconds * 1000);
    } catch (error) {
      giveUp();
      if (options.signal?.aborted) throw new LoginRefused(`Logging in to ${host} was cancelled.`);
      const Kind = error instanceof LoginRefused ? LoginRefused : error instanceof Outage ? Outage : Failure;
      throw new Kind(`Cannot use ${host}. ${messageOf(error)}`);
    } finally {
      for (const signal of STOP_SIGNALS) process.off(signal, onSignal);
      options.signal?.removeEventListener('abort', giveUp);
    }
  }

  private constructor(
    private readonly ssh: Ssh,
    private readonly home: string,
    private readonly validate: typeof Validate,
    private readonly waitMs: number,
  ) {
    void ssh.ended.then(({ message }) => this.lose(message));
    this.heartbeat = setInterval(() => {
      if (++this.silentBeats > MOST_SILENT_BEATS) this.lose('The host has stopped answering.');
      else this.send({ alive: true });
    }, HEARTBEAT_MS).unref();
    ssh.listen((line) => this.receive(line));
  }

  /** The absolute path on the host. As for `scp`, a relative one starts at the home folder. */
  async resolve(path: string): Promise<string> {
    const named = splitAtUser(path);
    const home = named && (await this.askHomeOf(named.user));
    // As in a shell, a name that is no user's is that of a file.
    return home ? posix.resolve(home, `.${named.rest}`) : posix.resolve(this.home, path.replace(/^~(?=$|\/)/, '.'));
  }

  readonly spawn: SpawnEngine = (events) => {
    const [channel, methods] = [++this.channelsStarted, new Map<number, Call['method']>()];
    this.channels.set(channel, { events, methods });
    if (!this.isOpen) queueMicrotask(() => events.onExit({ cause: this.lostBecause ?? 'The connection was closed.' }));
    return {
      stderr: null,
      send: (call) => {
        methods.set(call.id, call.method);
        this.send({ channel, call });
      },
      kill: () => {
        if (this.channels.delete(channel)) this.send({ channel, kill: true });
      },
    };
  };

  /** The host's engines finish the step that they are in, and stop. */
  close(): void {
    this.isOpen = false;
    clearInterval(this.heartbeat);
    this.ssh.close(this.silentBeats > MOST_SILENT_BEATS);
  }

  private askHomeOf(user: string): Promise<string | null> {
    return new Promise((resolve, reject) => {
      const settle = (home: string | null | Outage): void => {
        clearTimeout(timer);
        this.homesWanted.delete(wanted);
        if (home instanceof Outage) reject(home);
        else resolve(home);
      };
      const wanted = { user, settle };
      const silence = `${this.ssh.host} has not said for ${formatDuration(this.waitMs)} where ~${user} is.`;
      const timer = setTimeout(() => settle(new Outage(silence)), this.waitMs);
      this.homesWanted.add(wanted);
      if (this.isOpen) this.send({ homeOf: user });
      else settle(new Outage(this.lostBecause ?? 'The connection was closed.'));
    });
  }

  private send(message: ToRelay): void {
    if (this.isOpen) this.ssh.write(`${JSON.stringify(message)}\n`);
  }

  private receive(line: string): void {
    const garbled = 'It has sent something that is not a valid answer.';
    const received = this.validate.parseFromRelay(line);
    if (!received) return this.lose(garbled);
    this.silentBeats = 0;
    if ('user' in received)
      return this.homesWanted.forEach(({ user, settle }) => user === received.user && settle(received.userHome));
    if (!('channel' in received)) return this.channels.forEach(({ events }) => events.onMessage({ alive: true }));
    const channel = this.channels.get(received.channel);
    if (!channel) return;
    if ('stopped' in received) return channel.events.onExit({ cause: `On ${this.ssh.host}: ${received.stopped}` });
    const { message } = received;
    if ('id' in message) {
      const method = channel.methods.get(message.id);
      channel.methods.delete(message.id);
      if (!method || (message.answer.ok && !this.validate.isResultOf(method, message.answer.value)))
        return this.lose(garbled);
    }
    channel.events.onMessage(message);
  }

  private lose(why: string): void {
    if (this.isOpen) this.close();
    const cause = (this.lostBecause ??= `The connection to ${this.ssh.host} was lost. ${why}`);
    for (const { settle } of this.homesWanted) settle(new Outage(cause));
    for (const { events } of [...this.channels.values()]) events.onExit({ cause });
  }
}
