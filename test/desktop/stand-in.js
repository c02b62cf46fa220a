/** As much of the `electron` module as the built main process uses. Every message is cloned, as Electron's are. */
import { fork } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { fileURLToPath } from 'node:url';

const UTILITY_SHIM = fileURLToPath(new URL('utility-shim.js', import.meta.url));

/** What the test sees, and what it answers with. */
export const seen = { windows: [], revealed: [], handlers: new Map(), chosenFolder: undefined };

export const app = Object.assign(new EventEmitter(), {
  requestSingleInstanceLock: (data) => (structuredClone(data), true),
  whenReady: () => Promise.resolve(),
  getPath: () => '/',
  commandLine: { hasSwitch: (name) => process.argv.includes(`--${name}`) },
  exit: (code) => (seen.exitCode = code),
  quit: () => app.emit('will-quit', { preventDefault() {} }),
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
  isMinimized = () => false;
  focus() {}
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
    return Object.assign(child, { postMessage: (message) => child.send(message) });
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
