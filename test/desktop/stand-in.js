/** As much of the `electron` module as the built main process uses. Every message is cloned, as Electron's are. */
import { fork } from 'node:child_process';
import { EventEmitter } from 'node:events';
import os from 'node:os';
import { PassThrough } from 'node:stream';
import { fileURLToPath } from 'node:url';

const UTILITY_SHIM = fileURLToPath(new URL('utility-shim.js', import.meta.url));

/** What the test sees, and what it answers with. */
export const seen = { windows: [], engines: [], revealed: [], handlers: new Map(), chosenFolder: undefined };

/** Emits an event, and says whether a listener has prevented its default. */
export function isPrevented(emitter, name) {
  let prevented = false;
  emitter.emit(name, { preventDefault: () => (prevented = true) });
  return prevented;
}

export const app = Object.assign(new EventEmitter(), {
  requestSingleInstanceLock: (data) => (structuredClone(data), (seen.hasLock = true)),
  releaseSingleInstanceLock: () => (seen.hasLock = false),
  whenReady: () => Promise.resolve(),
  getPath: () => '/',
  commandLine: { hasSwitch: (name) => process.argv.includes(`--${name}`) },
  exit: (code) => (seen.exitCode = code),
  quit() {
    for (const window of seen.windows) window.destroy();
    if (!isPrevented(app, 'will-quit')) app.exit(0);
  },
});

export class BrowserWindow extends EventEmitter {
  page = new EventEmitter();
  webContents = Object.assign(new EventEmitter(), {
    send: (channel, message) => this.page.emit(channel, {}, structuredClone(message)),
    setWindowOpenHandler: (handler) => (this.onOpen = handler),
  });

  constructor(options) {
    super();
    this.options = options;
    seen.windows.push(this);
  }

  loadURL = async (url) => void (this.url = url);
  getNormalBounds = () => ({ width: 1000, height: 700 });
  isMaximized = () => false;
  isDestroyed = () => this.destroyed === true;
  focus() {}

  isMinimized() {
    if (this.destroyed) throw new TypeError('Object has been destroyed');
    return false;
  }

  destroy() {
    this.destroyed = true;
    this.emit('closed');
  }
}

export const ipcMain = Object.assign(new EventEmitter(), {
  handle: (channel, handler) => seen.handlers.set(channel, handler),
});
export const dialog = {
  showOpenDialog: async () => ({ filePaths: [seen.chosenFolder] }),
  showMessageBoxSync: (question) => (seen.question = question).cancelId,
};
export const shell = { showItemInFolder: (path) => seen.revealed.push(path) };
export const Menu = { buildFromTemplate: (template) => template, setApplicationMenu: (menu) => (seen.menu = menu) };
export const nativeTheme = { shouldUseDarkColors: false };
export const screen = { getPrimaryDisplay: () => ({ workAreaSize: { width: 1920, height: 1080 } }) };
export const session = { defaultSession: { setPermissionRequestHandler() {}, setPermissionCheckHandler() {} } };
export const protocol = { registerSchemesAsPrivileged() {}, handle: (_scheme, handler) => (seen.fetch = handler) };

export const utilityProcess = {
  fork(script, args, { env }) {
    const options = {
      env,
      execArgv: ['--import', UTILITY_SHIM],
      serialization: 'advanced',
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    };
    const child = fork(script, args, options);
    const engine = Object.assign(new EventEmitter(), {
      pid: child.pid,
      stdout: child.stdout,
      stderr: child.stderr.pipe(new PassThrough()),
      postMessage: (message) => child.send(message, () => undefined),
    });
    child.on('message', (message) => engine.emit('message', message));
    // Electron gives the status of `waitpid`, and then drops the stream's listeners.
    child.on('exit', (status, signal) => {
      engine.pid = undefined;
      engine.emit('exit', signal ? os.constants.signals[signal] : status << 8);
      engine.stderr.removeAllListeners();
      engine.stderr = null;
    });
    seen.engines.push(engine);
    return engine;
  },
};

/** The module as a sandboxed preload has it, for a page at `url`. */
export function forPreload(window, world, url = window.url) {
  const event = { sender: window.webContents, senderFrame: { url } };
  return {
    contextBridge: { exposeInMainWorld: (name, api) => (world[name] = api) },
    webUtils: { getPathForFile: (file) => file.path },
    ipcRenderer: {
      invoke: async (channel, ...args) =>
        structuredClone(await seen.handlers.get(channel)(event, ...structuredClone(args))),
      send: (channel) => ipcMain.emit(channel, event),
      on: (channel, listener) => window.page.on(channel, listener),
    },
  };
}
