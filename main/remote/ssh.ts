import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { createInterface } from 'node:readline';
import { Failure, Outage } from '../../app/model/failure';
import { shellQuote } from '../../app/text/printable';
import { excerpt, formatDuration } from '../../app/text/wording';
import { MARK } from './protocol';

/**
 * The only command that the user's login shell sees, and the same for every host and path. It has nothing that csh or
 * fish reads differently. The `sh` that it starts runs one line of ours at a time.
 */
const REMOTE_SHELL = `exec sh -c 'while IFS= read -r line; do eval "$line"; done'`;
const TIME_TO_END_MS = 2000;
/** What a script that is given input prints once it has read all of it. */
export const INPUT_TAKEN = 'input-taken';

export interface SshOptions {
  /** A shell command that stands in for `ssh`. */
  command?: string;
  timeoutSeconds: number;
  env?: NodeJS.ProcessEnv;
  /** Given what ssh and the host print for the user, such as a banner. */
  onNotice?: (line: string) => void;
}

/** Logging in failed in a way that trying again unasked would only repeat, and might lock the account. */
export class LoginRefused extends Failure {}

/** The program and the first arguments that run an `--ssh` command. */
export function sshProgram(command: string, platform: NodeJS.Platform): [file: string, args: string[]] {
  // Ctrl-C reaches ssh too, which must live until the engine has said what it did.
  if (platform !== 'win32') return ['/bin/sh', ['-c', `trap '' INT TERM HUP; exec ${command} "$@"`, 'ssh']];
  // cmd.exe would garble the remote command, so the words are split here. A backslash is part of a path.
  const [file, ...args] = (command.match(/(?:"[^"]*"?|[^\s"])+/g) ?? []).map((word) => word.replaceAll('"', ''));
  return [file || command, args];
}

function startSsh(host: string, { command = 'ssh', timeoutSeconds, env }: SshOptions): ChildProcessWithoutNullStreams {
  // Like `scp`, it turns off what a user's config may add for an interactive login. Nothing here concerns host keys.
  const settings = [`ConnectTimeout=${Math.ceil(timeoutSeconds)}`, 'RemoteCommand=none', 'ClearAllForwardings=yes'];
  // As a master, it would take the user's other sessions with it when it ends. It still uses a master that they have.
  settings.push('ControlMaster=no');
  const args = ['-T', '-C', ...settings.flatMap((setting) => ['-o', setting]), '--', host, REMOTE_SHELL];
  const [file, first] = sshProgram(command, process.platform);
  return spawn(file, [...first, ...args], { env: { ...process.env, ...env }, windowsHide: true });
}

/** One ssh process, and the marked lines that come from it. */
export class Ssh {
  /** Resolves with why it has ended. */
  readonly ended: Promise<Failure>;
  private onLine?: (line: string) => void;
  private readonly unread: string[] = [];
  private readonly child: ChildProcessWithoutNullStreams;

  constructor(
    readonly host: string,
    options: SshOptions,
  ) {
    const child = (this.child = startSsh(host, options));
    let notices: string[] = [];
    child.stdin.on('error', () => undefined);
    createInterface({ input: child.stderr }).on('line', (line) => {
      if (line.trim() !== '') notices = [...notices.slice(-20), excerpt(line.trim(), 300)];
      options.onNotice?.(line);
    });
    createInterface({ input: child.stdout }).on('line', (line) => {
      const at = line.indexOf(MARK);
      if (at < 0) return;
      // What came before was a banner, and no cause of anything that fails later.
      notices = [];
      const text = line.slice(at + MARK.length);
      if (this.onLine) this.onLine(text);
      else this.unread.push(text);
    });
    this.ended = new Promise((resolve) => {
      const end = (): void => {
        const isRefusal = notices.some((line) =>
          /Permission denied|Host key verification|authentication fail/i.test(line),
        );
        resolve(new (isRefusal ? LoginRefused : Outage)(notices.slice(-2).join(' ') || 'ssh has ended.'));
      };
      child.on('error', ({ message }) => resolve(new Failure(`ssh could not be started: ${message}.`)));
      child.on('close', end);
      // A ControlPersist master, or a ProxyCommand, can hold the pipes open after ssh itself has gone.
      child.on('exit', () => setTimeout(end, 200).unref());
    });
  }

  /** Takes every line from here on. */
  listen(onLine: (line: string) => void): void {
    this.onLine = onLine;
    for (const line of this.unread.splice(0)) onLine(line);
  }

  write(data: string | Buffer): void {
    this.child.stdin.write(data);
  }

  /** Sends a line, and resolves with the next marked one. */
  async exchange(line: string, waitMs: number, input?: Buffer): Promise<string> {
    let timer: NodeJS.Timeout | undefined;
    const answer = new Promise<string>((resolve, reject) => {
      this.onLine = (text) => {
        this.onLine = undefined;
        resolve(text);
      };
      timer = setTimeout(() => reject(new Outage(`It has not answered for ${formatDuration(waitMs)}.`)), waitMs);
      void this.ended.then(reject);
    });
    this.write(`${line}\n`);
    if (input) this.write(input);
    return answer.finally(() => clearTimeout(timer));
  }

  /** Runs a one-line script in the host's `sh`, and resolves with the lines that it prints. */
  async run(script: string, waitMs: number, input?: Buffer): Promise<string[]> {
    const marked = `out=$({ ${script}; } 2>&1 | tr '\\n' '\\037'); printf '%s%s\\n' '${MARK}' "$out"`;
    // If the input was not taken, the shell would go on to run it.
    const guard = input ? `; case $out in *${INPUT_TAKEN}*) ;; *) exit ;; esac` : '';
    return (await this.exchange(marked + guard, waitMs, input)).split('\x1f').filter(Boolean);
  }

  /** The host sees its input end. `atOnce` is for an ssh that has not logged in yet, or that has hung. */
  close(atOnce: boolean): void {
    const { child } = this;
    const kill = (): void => void child.kill('SIGKILL');
    child.stdin.end();
    if (atOnce) kill();
    else setTimeout(kill, TIME_TO_END_MS).unref();
    for (const handle of [child, child.stdin, child.stdout, child.stderr]) (handle as { unref(): void }).unref();
  }
}

/** One word for the host's `sh`, which reads a line at a time and may lack `$'…'`. */
export function remoteWord(text: string): string {
  if (shellQuote(text).startsWith('$')) throw new Failure(`${text} has a control character in it.`);
  return shellQuote(text);
}
