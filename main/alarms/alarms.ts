import { spawn } from 'node:child_process';
import { z } from 'zod';
import { messageOf } from '../../app/model/failure';
import type { FolderReport, Space } from '../../app/model/report';
import { CacheFolder } from '../../app/storage/cache-folder';
import { findNews, type News, type Seen } from '../../app/text/jobs/troubles';
import { printable, printableJson } from '../../app/text/printable';
import { nameRuns } from '../../app/text/run-names';

/** Tells each change in the runs under one path once: as a line, and to the user's command. */

const MEMORY_VERSION = 1;
const EXEC_TIMEOUT_MS = 60_000;
const EXEC_RETRY_MS = 60_000;
const MOST_UNDELIVERED = 1000;

const alarm = z.object({
  run: z.string(),
  path: z.string(),
  kind: z.string(),
  summary: z.string(),
  text: z.string(),
  time: z.string(),
});
const memory = z.object({
  version: z.literal(MEMORY_VERSION),
  seen: z.array(z.tuple([z.string(), z.array(z.string())])),
  undelivered: z.array(alarm),
  isAway: z.boolean(),
});
type Alarm = z.infer<typeof alarm>;

export interface Outlets {
  json?: boolean;
  exec?: string;
  print: (line: string) => void;
  warn: (line: string) => void;
}

/** Returns why the command failed, if it did. The event is never a part of its text, since file names are not trusted. */
function deliver(command: string, event: Alarm, isJson: boolean): Promise<string | undefined> {
  return new Promise((resolve) => {
    const child = spawn(command, {
      shell: true,
      stdio: ['pipe', isJson ? process.stderr : 'inherit', 'inherit'],
      timeout: EXEC_TIMEOUT_MS,
      killSignal: 'SIGKILL',
    });
    child.on('error', (error) => resolve(messageOf(error)));
    child.on('exit', (status) =>
      resolve(
        status === 0
          ? undefined
          : status === null
            ? 'It did not end within a minute, or was killed.'
            : `It exited with ${status}.`,
      ),
    );
    child.stdin?.on('error', () => undefined).end(`${printableJson(event, 0)}\n`);
  });
}

export class Alarms {
  /** How many lines have been printed. */
  told = 0;
  private isAway = false;
  private seen = new Map<string, Seen>();
  private undelivered: Alarm[] = [];
  private retryAt = 0;
  private readonly cache = new CacheFolder('watch');

  /** `place` is the watched path, with its host. */
  constructor(
    private readonly place: string,
    private readonly outlets: Outlets,
  ) {}

  /** Two cron lines on one folder, one for mail and one for a chat, must each be told. */
  private get key(): string {
    return JSON.stringify([this.place, this.outlets.json === true, this.outlets.exec]);
  }

  /** Returns whether this path has been looked at before. */
  async recall(): Promise<boolean> {
    const { data } = memory.safeParse(JSON.parse((await this.cache.read(this.key)) ?? 'null'));
    if (data) [this.seen, this.undelivered, this.isAway] = [new Map(data.seen), data.undelivered, data.isAway];
    return data !== undefined;
  }

  remember(): Promise<void> {
    const { seen, undelivered, isAway } = this;
    return this.cache.write(
      this.key,
      JSON.stringify({ version: MEMORY_VERSION, seen: [...seen], undelivered, isAway }),
    );
  }

  look(root: string, folders: FolderReport[], space: Space | null | undefined): void {
    if (this.isAway) this.tell(this.place, this.place, { kind: 'recovered', summary: 'It can be read again.' });
    this.isAway = false;
    let names: Map<string, string> | undefined;
    for (const report of folders) {
      const { news, seen } = findNews(report, this.seen.get(report.path) ?? [], space, Date.now());
      if (seen.length > 0) this.seen.set(report.path, seen);
      else this.seen.delete(report.path);
      if (news.length === 0) continue;
      names ??= nameRuns(
        folders.map(({ path }) => path),
        root,
      );
      const path = report.path === '.' ? this.place : `${this.place}/${report.path}`;
      for (const one of news) this.tell(names.get(report.path) ?? report.path, path, one);
    }
  }

  noteAway(summary: string): void {
    if (!this.isAway) this.tell(this.place, this.place, { kind: 'unreachable', summary });
    this.isAway = true;
  }

  private tell(run: string, path: string, { kind, summary }: News): void {
    // Chat webhooks show `text`.
    const event = {
      run,
      path,
      kind,
      summary,
      text: printable(`${run} ${kind}: ${summary}`),
      time: new Date().toISOString(),
    };
    const { json, exec, print } = this.outlets;
    print(json ? printableJson(event, 0) : event.text);
    this.told++;
    if (exec !== undefined) this.undelivered = [...this.undelivered, event].slice(-MOST_UNDELIVERED);
  }

  /** Gives the command the events in their order. After a failure, that one and the rest are tried again later. */
  async flush(): Promise<boolean> {
    const { exec, json = false, warn } = this.outlets;
    while (exec !== undefined && this.undelivered[0] && Date.now() >= this.retryAt) {
      const failure = await deliver(exec, this.undelivered[0], json);
      if (!failure) this.undelivered.shift();
      else {
        warn(`ckpt-triage: The command of --exec failed, and will be given the event again. ${failure}`);
        this.retryAt = Date.now() + EXEC_RETRY_MS;
      }
    }
    return this.undelivered.length === 0;
  }
}
