import { spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import nodePath from 'node:path';
import { PACKAGE_ROOT } from '../../built-files';
import { locate } from '../../remote/locate';
import { OPTIONS_VARIABLE } from '../../window-options';
import type { WindowOptions } from '../../../app/model/commands/read-flags';
import { warn } from '../terminal';
import { serve } from './serve';

/** A failure after this long is a crash of a window that did open. */
const START_MS = 15_000;

/** Opens the desktop window. Where that cannot be, says why and serves the same page. */
export async function openWindow(path: string | undefined, options: WindowOptions): Promise<number> {
  const outcome = await launchElectron(
    path === undefined || (await locate(path)).host ? path : nodePath.resolve(path),
    options,
  );
  if (typeof outcome === 'number') return outcome;
  warn(`The desktop window cannot open (${outcome}), so the same app is served for a browser.`);
  return serve(path, options);
}

/** Resolves with the exit status, or with why it could not start. Importing `electron` here would download it. */
function launchElectron(path: string | undefined, options: WindowOptions): Promise<number | string> | string {
  const { ELECTRON_RUN_AS_NODE: _, ...env } = process.env;
  if (process.platform === 'linux' && !env.DISPLAY && !env.WAYLAND_DISPLAY) return 'there is no display';
  let launcher: string;
  try {
    launcher = createRequire(import.meta.url).resolve('electron/cli.js');
  } catch {
    return 'the electron package is not installed';
  }

  const child = spawn(process.execPath, [launcher, PACKAGE_ROOT, ...(path === undefined ? [] : [path])], {
    env: { ...env, [OPTIONS_VARIABLE]: JSON.stringify(options) },
    stdio: ['ignore', 'inherit', 'pipe'],
  });
  const started = Date.now();
  let log = '';
  child.stderr.on('data', (chunk: Buffer) => (log = (log + chunk.toString()).slice(-8000)));
  return new Promise((resolve) => {
    child.on('error', ({ message }) => resolve(message));
    child.on('close', (status) => {
      if (status === 0) return resolve(0);
      const cause = explainLaunchFailure(log);
      if (cause || Date.now() - started < START_MS) return resolve(cause ?? 'Electron stopped as it started');
      warn('The desktop window stopped unexpectedly.');
      resolve(2);
    });
  });
}

function explainLaunchFailure(log: string): string | undefined {
  if (/--no-sandbox|SUID sandbox|No usable sandbox/.test(log)) return "Electron's sandbox cannot start for this user";
  if (/Missing X server|cannot open display|platform failed to initialize/i.test(log))
    return 'the display does not answer';
  const library = /error while loading shared libraries: ([^:]+)/.exec(log)?.[1];
  if (library) return `Electron needs ${library}`;
  return /failed to install|download|ENOENT|fetch failed/i.test(log)
    ? "Electron's binary is not installed and could not be fetched"
    : undefined;
}
