import { existsSync } from 'node:fs';
import nodePath from 'node:path';
import { fileURLToPath } from 'node:url';
import { app, dialog, ipcMain, shell, type BrowserWindow, type IpcMainEvent, type IpcMainInvokeEvent } from 'electron';
import { CANCELLED, messageOf } from '../../app/model/failure';
import { parseAddress } from '../../app/model/protocol/address';
import type { Activity } from '../../app/model/protocol/api';
import { EngineLauncher } from '../engine/launcher';
import { SettingsFile } from '../settings';
import { DEFAULT_OPTIONS, OPTIONS_VARIABLE } from '../window-options';
import type { WindowOptions } from '../../app/model/commands/read-flags';
import { Workspace } from '../workspace';
import { CHANNELS } from './channels';
import { installMenu, type MenuActions } from './menu';
import { spawnUtilityEngine } from './utility-engine';
import { createWindow, PAGE_URL, registerScheme } from './window';

const READING_TASKS: Activity['task'][] = ['scan', 'deep', 'stillness', 'sums'];

interface Launch {
  path?: string;
  options: WindowOptions;
}

function readLaunch(): Launch {
  // Run from a checkout, the first argument is the app's own folder.
  const [path] = process.argv
    .slice(1)
    .filter((argument) => !argument.startsWith('-'))
    .slice(process.defaultApp ? 1 : 0);
  const flags = JSON.parse(process.env[OPTIONS_VARIABLE] ?? '{}') as Partial<WindowOptions>;
  const readOnly = flags.readOnly === true || process.argv.includes('--read-only');
  // A file manager hands the AppImage a URL.
  const given = path?.startsWith('file:///') ? fileURLToPath(path) : path;
  const absolute = given && (parseAddress(given).host && !existsSync(given) ? given : nodePath.resolve(given));
  return { path: absolute, options: { ...DEFAULT_OPTIONS, ...flags, readOnly } };
}

/** The AppImage's launcher turns the sandbox off, unasked, where user namespaces are barred. The user decides instead. */
function mayRunAsLaunched(): boolean {
  // An extracted AppImage's launcher exports neither APPDIR nor APPIMAGE, so the launcher itself is the sign.
  const isAppImage = existsSync(nodePath.join(nodePath.dirname(process.execPath), 'AppRun'));
  if (!isAppImage || !app.commandLine.hasSwitch('no-sandbox')) return true;
  const choice = dialog.showMessageBoxSync({
    type: 'warning',
    message: "Chromium's sandbox is off",
    detail:
      'This system does not let an AppImage use it. The .deb package can, and "ckpt-triage serve" shows the same window in your browser.',
    buttons: ['Quit', 'Run without the sandbox'],
    defaultId: 0,
    cancelId: 0,
  });
  return choice === 1;
}

function connectPage(window: BrowserWindow, workspace: Workspace): void {
  const isOurPage = ({ sender, senderFrame }: IpcMainEvent | IpcMainInvokeEvent): boolean =>
    sender === window.webContents && senderFrame?.url.startsWith(PAGE_URL) === true;
  ipcMain.handle(CHANNELS.request, (event, method: unknown, args: unknown) =>
    isOurPage(event) ? workspace.request(method, args) : { ok: false, message: 'Unknown sender.' },
  );
  let unsubscribe: (() => void) | undefined;
  ipcMain.on(CHANNELS.subscribe, (event) => {
    if (!isOurPage(event)) return;
    unsubscribe?.();
    unsubscribe = workspace.subscribe((update) => window.webContents.send(CHANNELS.update, update));
  });
  window.on('closed', () => unsubscribe?.());
}

/** A repair that is under way finishes before the app ends. */
function quitAfterRepair(window: BrowserWindow, workspace: Workspace): void {
  let closing: Promise<void> | undefined;
  app.on('window-all-closed', () => app.quit());
  app.on('will-quit', (event) => {
    event.preventDefault();
    // The window has gone, so a launch during the wait must open its own.
    app.releaseSingleInstanceLock();
    closing ??= workspace.close().finally(() => app.exit(0));
  });
  // Windows sends no `will-quit` at a logout or shutdown, and `session-end` is too late to wait for anything.
  window.on('query-session-end', (event) => {
    const { activity } = workspace.snapshot;
    if (!activity || READING_TASKS.includes(activity.task)) return;
    event.preventDefault();
    // Not inside the handler, whose window must live to give its answer.
    setImmediate(() => app.quit());
  });
}

/** Returns the way to show a later launch in this window. */
function start(first: Launch): (launch: Launch) => void {
  const settings = new SettingsFile();
  const window = createWindow(settings);
  const options = { ...first.options };
  const workspace = new Workspace({
    engines: new EngineLauncher(spawnUtilityEngine),
    settings,
    options,
    async chooseFolder() {
      const defaultPath = settings.values.recent.find((one) => nodePath.isAbsolute(one)) ?? app.getPath('home');
      return (await dialog.showOpenDialog(window, { defaultPath, properties: ['openDirectory'] })).filePaths[0];
    },
    reveal: (path) => shell.showItemInFolder(path),
  });
  connectPage(window, workspace);

  const open = (path: string): void =>
    void workspace.switchTo(path).catch((error: unknown) => {
      const message = messageOf(error);
      if (message !== CANCELLED) void dialog.showMessageBox(window, { type: 'error', message });
    });
  const actions: MenuActions = {
    openSample: () => void workspace.request('openSample', {}),
    chooseReport: () =>
      void dialog
        .showOpenDialog(window, { properties: ['openFile'], filters: [{ name: 'Reports', extensions: ['json'] }] })
        .then(({ filePaths: [path] }) => (path ? open(path) : undefined)),
    open,
    command: (command) => window.webContents.send(CHANNELS.command, command),
  };
  workspace.subscribe(({ place, recent }) => {
    if (place ?? recent) installMenu(actions, workspace.snapshot.recent, workspace.snapshot.place.phase === 'open');
  });
  quitAfterRepair(window, workspace);

  if (first.path) void workspace.open(first.path);
  return (launch) => {
    if (window.isDestroyed()) return;
    if (window.isMinimized()) window.restore();
    window.focus();
    if (!launch.path) return;
    Object.assign(options, launch.options);
    open(launch.path);
  };
}

const launch = readLaunch();
if (app.requestSingleInstanceLock(launch)) {
  registerScheme();
  // Windows shows no notification without the id that the installer has registered.
  if (process.platform === 'win32') app.setAppUserModelId('app.ckpt-triage.desktop');
  // Awaiting this at the top level would deadlock: `ready` waits for this module to finish.
  const started = app.whenReady().then(() => (mayRunAsLaunched() ? start(launch) : app.quit()));
  app.on('second-instance', (_event, _argv, _folder, other) => void started.then((show) => show?.(other as Launch)));
  app.on('open-file', (event, path) => {
    event.preventDefault();
    void started.then((show) => show?.({ path, options: launch.options }));
  });
} else {
  app.quit();
}
