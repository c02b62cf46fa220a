import nodePath from 'node:path';
import { isFolderMethod, useCaseOf } from '../app/model/commands/table';
import { CANCELLED, Failure, messageOf, Outage, toAnswer } from '../app/model/failure';
import { isReportName } from '../app/model/protocol/opening';
import type { Explanation } from '../app/model/results/explanation';
import { spellAddress, type Address } from '../app/model/protocol/address';
import {
  HOST_REQUESTS,
  type Answer,
  type Arguments,
  type HostHandlers,
  type HostMethod,
  type Method,
  type OpenState,
  type Update,
} from '../app/model/protocol/api';
import type { Preferences } from '../app/model/protocol/preferences';
import {
  applyUpdate,
  asUpdates,
  changesOf,
  EMPTY_SNAPSHOT,
  inPortions,
  NO_FOLDER,
  spellPlace,
  type Snapshot,
} from '../app/model/protocol/snapshot';
import type { Report } from '../app/model/report';
import type { Engine } from './engine/client';
import type { EngineLauncher } from './engine/launcher';
import { isLongTask, LongTasks } from './long-tasks';
import { Places, type Place } from './places';
import { Hosts, type Login } from './remote/hosts';
import { locate } from './remote/locate';
import { WindowLogin } from './remote/window-login';
import { copySample, removeSample } from './sample';
import type { SettingsFile } from './settings';
import { DEFAULT_OPTIONS, sessionOptionsOf } from './window-options';
import type { WindowOptions } from '../app/model/commands/read-flags';

const MOST_RECENT = 8;
const RESTARTS_A_MINUTE = 3;
const [FIRST_RETRY_MS, LONGEST_RETRY_MS] = [1000, 60_000];

export interface Host {
  engines: EngineLauncher;
  settings: SettingsFile;
  options: WindowOptions;
  /** Nothing outside this path may be opened. */
  within?: Address;
  /** For a login before any page is there to show its prompts. */
  loginOnTerminal?: Login;
  chooseFolder?(): Promise<string | undefined>;
  reveal?(absolute: string): void;
}

/** A saved report has no engine. The frameworks are loaded only now, so that they do not slow the window's start. */
async function explainSaved(request: Arguments<'explain'>, report: Report): Promise<Explanation> {
  const [{ builtInFrameworks }, { explainLog }] = await Promise.all([
    import('./engine/frameworks'),
    import('../app/explain/explain'),
  ]);
  return explainLog(request, report, builtInFrameworks);
}

/** What lies behind one window, whichever host shows it: the open folder, its engine and its state. */
export class Workspace {
  snapshot: Snapshot;
  private engine?: Engine;
  private sample?: string;
  private hidden = false;
  /** The report on show, if it was read from a file. */
  private saved?: Report;
  /** Counts the openings. */
  private turn = 0;
  /** Counts the paths that have been asked for, so that one which is slow to reach cannot overtake a later wish. */
  private wishes = 0;
  /** Set while the connection to the open folder's host is down. */
  private lost?: { address: Address; retry?: NodeJS.Timeout };
  private readonly login = new WindowLogin((update) => this.publish(update));
  private readonly tasks = new LongTasks((results) => this.publish({ results }));
  private readonly hosts: Hosts;
  private readonly places: Places;
  private crashes: number[] = [];
  private readonly listeners = new Set<(update: Update) => void>();

  private readonly handlers: HostHandlers = {
    open: ({ path, isTyped }) => this.switchTo(path, isTyped),
    cancelOpening: () => this.cancelOpening(),
    forgetRecent: ({ path }) => this.setRecent((recent) => recent.filter((other) => other !== path)),
    openSample: () => this.openSample(),
    chooseFolder: async () => {
      if (!this.host.chooseFolder) throw new Failure('There is no folder dialog here.');
      const path = await this.host.chooseFolder();
      if (path !== undefined) await this.switchTo(path);
    },
    browse: ({ path }) => this.places.browse(path).finally(() => this.expectFolder()),
    answerPrompt: (args) => this.login.answer(args),
    dismissResult: ({ id }) => this.tasks.dismiss(id),
    reveal: ({ item }) => {
      const { place, folders } = this.snapshot;
      const isListed =
        folders.has(item) || [...folders.values()].some(({ items }) => items.some(({ path }) => path === item));
      if (place.phase !== 'open' || place.saved || place.host || !isListed || !this.host.reveal)
        throw new Failure('That cannot be shown here.');
      this.host.reveal(nodePath.join(place.path, item));
    },
    setPreferences: (changes) => this.setPreferences(changes),
    setHidden: async ({ hidden }) => {
      this.hidden = hidden;
      if (this.snapshot.watching) await this.engine?.call('setHidden', { hidden });
    },
  };

  constructor(private readonly host: Host) {
    const { settings, options, within, engines, loginOnTerminal } = host;
    this.hosts = new Hosts((name) => ((this.listeners.size === 0 && loginOnTerminal) || this.login.begin)(name));
    this.places = new Places(engines, this.hosts, options, within);
    const kept = settings.preferences;
    // A flag goes before a setting, for this launch.
    const quietSeconds = options.quietFor === DEFAULT_OPTIONS.quietFor ? kept.quietSeconds : options.quietFor;
    const preferences = { ...kept, quietSeconds, watchMode: options.watch ?? kept.watchMode };
    this.snapshot = { ...EMPTY_SNAPSHOT, preferences, recent: within === undefined ? settings.values.recent : [] };
  }

  /** The first update holds everything. Returns the way to unsubscribe. */
  subscribe(listener: (update: Update) => void): () => void {
    this.listeners.add(listener);
    this.expectFolder();
    for (const update of asUpdates(this.snapshot)) listener(update);
    return () => this.listeners.delete(listener);
  }

  /** Takes a request from a page, which is trusted with nothing. */
  async request(method: unknown, args: unknown): Promise<Answer<unknown>> {
    if (typeof method !== 'string' || !(isFolderMethod(method) || Object.hasOwn(HOST_REQUESTS, method)))
      return { ok: false, message: 'Unknown request.' };
    const schema = isFolderMethod(method) ? useCaseOf(method).args : HOST_REQUESTS[method as HostMethod];
    const parsed = schema.safeParse(args);
    if (!parsed.success) return { ok: false, message: `Invalid arguments for ${method}.` };
    try {
      return { ok: true, value: await this.follow(method as Method, parsed.data as Arguments<Method>) };
    } catch (error) {
      return toAnswer(error);
    }
  }

  /** Opens a path that the user has asked for. If it cannot be reached, this throws, and the open folder stays. */
  async switchTo(given: string, isTyped = false): Promise<void> {
    const wish = ++this.wishes;
    const looksFirst = isTyped || this.snapshot.place.phase === 'open';
    const path = looksFirst
      ? await this.places.browse(given).then(
          (found) => found.path,
          (error: unknown) => Promise.reject(wish === this.wishes ? (error as Error) : new Failure(CANCELLED)),
        )
      : given;
    if (wish !== this.wishes) throw new Failure(CANCELLED);
    await this.open(path);
  }

  private cancelOpening(): void {
    const { place } = this.snapshot;
    this.wishes++;
    this.hosts.close(place.phase === 'open' ? place.host : this.host.within?.host);
    if (place.phase !== 'opening') return;
    this.leaveFolder();
    this.publish({ place: { phase: 'none' } });
  }

  /** Resolves once the folder is open or has failed to. The scan goes on from there. */
  async open(given: string): Promise<void> {
    const turn = this.leaveFolder();
    const address = await locate(given);
    const path = address.host === undefined ? nodePath.resolve(given) : given;
    if (turn !== this.turn) return;
    this.hosts.close(address.host);
    this.publish({ ...NO_FOLDER, reset: true, place: { phase: 'opening', path } });
    await this.enter(address, turn).catch((error: unknown) => this.fail(turn, path, error));
  }

  /** Returns the new turn. Whatever an earlier one has begun then comes to nothing. */
  private leaveFolder(): number {
    clearTimeout(this.lost?.retry);
    void this.engine?.close();
    this.engine = this.saved = this.lost = undefined;
    return ++this.turn;
  }

  private async enter(address: Address, turn: number): Promise<void> {
    const { options } = this.host;
    const sample = address.host === undefined && address.path === this.sample;
    const place: Place = sample ? { ...address, engines: this.host.engines } : await this.places.reach(address);
    if (turn !== this.turn) return;
    const { host, path, within, connection } = place;
    const whole = spellAddress(place);
    const engine: Engine = place.engines.take({
      onUpdate: (update) => this.engine === engine && this.publish(update),
      onCrash: (cause) => {
        if (this.engine !== engine) return;
        const hasReport = this.snapshot.place.phase === 'open';
        if (hasReport && connection?.isOpen === false) this.keepReport(address, cause, FIRST_RETRY_MS);
        else this.restart(whole, cause);
      },
    });
    this.engine = engine;

    const saved =
      isReportName(path) && (await engine.call('readSavedReport', { path, within, timeoutSeconds: options.timeout }));
    if (saved) return turn === this.turn ? this.showSaved(saved, whole) : undefined;
    const { root, file } = await engine.call('open', {
      ...sessionOptionsOf(path, options),
      within,
      quietSeconds: this.snapshot.preferences.quietSeconds,
      excludes: [...options.exclude, ...this.snapshot.preferences.excludes],
      streaming: true,
    });
    if (turn !== this.turn) return;
    this.lost = undefined;
    const activity = { task: 'scan', files: 0, bytes: 0, elapsed: 0 } as const;
    const opened = { phase: 'open', host, path: root, file, sample, readOnly: options.readOnly === true } as const;
    this.publish({ ...NO_FOLDER, reset: true, place: opened, activity });
    if (!sample) this.remember(whole);
    engine
      .call('rescan')
      .then(() => engine.call('setWatchMode', { mode: this.snapshot.preferences.watchMode }))
      .then(() => engine.call('setHidden', { hidden: this.hidden }))
      .catch((error: unknown) => this.fail(turn, whole, error));
  }

  private fail(turn: number, path: string, error: unknown): void {
    if (turn !== this.turn) return;
    this.engine?.kill();
    this.publish({ ...NO_FOLDER, reset: true, place: { phase: 'failed', path, message: messageOf(error) } });
  }

  /** The connection is down, so the last report stands. Without `retryMs`, only the user tries again. */
  private keepReport(address: Address, cause: string, retryMs: number | undefined): void {
    this.leaveFolder();
    const retry =
      retryMs === undefined ? undefined : setTimeout(() => void this.reconnect(address, 2 * retryMs), retryMs).unref();
    this.lost = { address, retry };
    const next = retry ? 'It is being tried again.' : 'Choose "Check again" to reconnect.';
    const trouble = `${cause.replace(/\.?$/, '.')} This is the last report, and may be out of date. ${next}`;
    this.publish({ trouble, activity: null, waiting: 0, watching: null });
  }

  private async reconnect(address: Address, nextMs: number): Promise<void> {
    const turn = this.leaveFolder();
    const promptsBefore = this.login.prompts;
    this.lost = { address };
    await this.enter(address, turn).catch((error: unknown) => {
      // A login that was refused, or left unanswered, is not repeated unasked, since that can lock an account.
      const mayRetry = error instanceof Outage && this.login.prompts === promptsBefore;
      const retryMs = mayRetry ? Math.min(nextMs, LONGEST_RETRY_MS) : undefined;
      if (turn === this.turn) this.keepReport(address, messageOf(error), retryMs);
    });
  }

  close(): Promise<void> {
    this.host.engines.close();
    return this.closeFolder().finally(() => this.hosts.close());
  }

  /** A spare engine takes memory, so one is kept only while there is no other. */
  private expectFolder(): void {
    if (this.snapshot.place.phase === 'none') this.host.engines.prepare();
  }

  private async closeFolder(): Promise<void> {
    const { engine, sample } = this;
    this.engine = this.sample = undefined;
    this.leaveFolder();
    await engine?.close();
    if (sample) removeSample(sample);
  }

  private showSaved(report: Report, file: string): void {
    this.engine?.kill();
    this.engine = undefined;
    this.saved = report;
    this.publish({
      place: { phase: 'open', path: report.root, sample: false, readOnly: true, saved: file, savedAt: report.time },
      emptyBecause: report.emptyBecause ?? null,
      space: report.space ?? null,
    });
    for (const changes of inPortions(changesOf(report))) this.publish({ changes });
    this.remember(file);
  }

  private async setPreferences(changes: Partial<Preferences>): Promise<void> {
    const { place, preferences: before } = this.snapshot;
    const preferences = { ...before, ...changes };
    const differs = (name: keyof Preferences): boolean => String(before[name]) !== String(preferences[name]);
    this.host.settings.change(
      Object.fromEntries(Object.entries(changes).filter(([name]) => differs(name as keyof Preferences))),
    );
    this.publish({ preferences });
    if (place.phase !== 'open' || this.saved) return;
    if (differs('quietSeconds') || differs('excludes')) await this.tasks.interrupt(() => this.openAgain(place));
    else if (differs('watchMode')) await this.engine?.call('setWatchMode', { mode: preferences.watchMode });
  }

  /** Starts a new engine, unless the user has gone on to something else, whose engine has the new settings. */
  private async openAgain(place: OpenState): Promise<void> {
    const folder = spellPlace(place);
    if (folder !== undefined && folder === spellPlace(this.snapshot.place)) await this.open(folder);
  }

  private async follow(method: Method, args: Arguments<Method>): Promise<unknown> {
    const folder = spellPlace(this.snapshot.place);
    if (folder === undefined || !isLongTask(method)) return this.dispatch(method, args);
    const running = this.tasks.run(() => {
      if (spellPlace(this.snapshot.place) !== folder) throw new Failure(CANCELLED);
      return this.dispatch(method, args);
    });
    if (method === 'seal' || method === 'verifySums')
      await this.tasks.keep({ task: method, args: args as Arguments<typeof method>, folder }, running);
    return running;
  }

  private async openSample(): Promise<void> {
    this.wishes++;
    await this.closeFolder();
    this.sample = copySample();
    await this.open(this.sample);
  }

  private dispatch(method: Method, args: Arguments<Method>): unknown {
    if (!isFolderMethod(method)) return this.handlers[method](args as never);
    if (this.saved) {
      if (method === 'report') return this.saved;
      if (method === 'readLogs') return undefined;
      if (method === 'history') return [];
      if (method === 'explain') return explainSaved(args as Arguments<'explain'>, this.saved);
      throw new Failure('This is a saved report. Open its folder to read or change the files.');
    }
    if (this.lost) {
      if (method === 'rescan') return this.reconnect(this.lost.address, FIRST_RETRY_MS);
      throw new Outage(`There is no connection to ${this.lost.address.host} just now.`);
    }
    if (!this.engine || this.snapshot.place.phase !== 'open') throw new Failure('No folder is open.');
    return this.engine.call(method as 'deepCheck', args as Arguments<'deepCheck'>);
  }

  private restart(path: string, cause: string): void {
    this.crashes = [...this.crashes.filter((time) => Date.now() - time < 60_000), Date.now()];
    if (this.crashes.length <= RESTARTS_A_MINUTE) return void this.open(path);
    const message = `The engine keeps stopping while it reads this folder. ${cause}`;
    this.publish({ ...NO_FOLDER, reset: true, place: { phase: 'failed', path, message } });
  }

  private remember(path: string): void {
    this.setRecent((recent) => [path, ...recent.filter((other) => other !== path)].slice(0, MOST_RECENT));
  }

  private setRecent(change: (recent: string[]) => string[]): void {
    const { settings, within } = this.host;
    settings.change({ recent: change(settings.values.recent) });
    if (within === undefined) this.publish({ recent: settings.values.recent });
  }

  private publish(update: Update): void {
    this.snapshot = applyUpdate(this.snapshot, update);
    for (const listener of this.listeners) listener(update);
  }
}
