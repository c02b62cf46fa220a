import { BrowserWindow, nativeTheme, protocol, screen, session } from 'electron';
import { PRELOAD } from '../built-files';
import { loadPageFiles } from '../page-files';
import type { SettingsFile } from '../settings';

const SCHEME = 'ckpt-triage';
export const PAGE_URL = `${SCHEME}://app/`;
const SMALLEST = { width: 900, height: 560 };

/** Must be called before `ready`. A scheme of our own can carry the same headers as `serve`; `file:` cannot. */
export function registerScheme(): void {
  protocol.registerSchemesAsPrivileged([{ scheme: SCHEME, privileges: { standard: true, secure: true } }]);
}

export function createWindow(settings: SettingsFile): BrowserWindow {
  const pageFile = loadPageFiles();
  protocol.handle(SCHEME, ({ url }) => pageFile(new URL(url).pathname.slice(1)));
  const isAllowed = (permission: string): boolean =>
    ['clipboard-sanitized-write', 'notifications'].includes(permission);
  session.defaultSession.setPermissionRequestHandler((_contents, permission, answer) => answer(isAllowed(permission)));
  session.defaultSession.setPermissionCheckHandler((_contents, permission) => isAllowed(permission));

  const { width, height, maximized } = settings.values.window ?? { width: 1280, height: 820, maximized: false };
  const room = screen.getPrimaryDisplay().workAreaSize;
  const window = new BrowserWindow({
    width: Math.min(width, room.width),
    height: Math.min(height, room.height),
    minWidth: SMALLEST.width,
    minHeight: SMALLEST.height,
    // Shown at once, in the page's own colour: on Wayland `ready-to-show` may never fire (electron/electron#48859).
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#16181d' : '#ffffff',
    webPreferences: {
      preload: PRELOAD,
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
      spellcheck: false,
    },
  });
  if (maximized) window.maximize();
  window.on('close', () => {
    const bounds = window.getNormalBounds();
    settings.change({ window: { width: bounds.width, height: bounds.height, maximized: window.isMaximized() } });
  });
  window.webContents.on('will-navigate', (event) => event.preventDefault());
  window.webContents.setWindowOpenHandler(() => ({ action: 'deny' }));
  void window.loadURL(PAGE_URL);
  return window;
}
