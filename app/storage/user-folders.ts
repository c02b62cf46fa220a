import os from 'node:os';
import nodePath from 'node:path';

const PLACES = {
  config: {
    variable: 'XDG_CONFIG_HOME',
    onWindows: 'APPDATA',
    onMac: 'Library/Application Support',
    elsewhere: '.config',
  },
  cache: { variable: 'XDG_CACHE_HOME', onWindows: 'LOCALAPPDATA', onMac: 'Library/Caches', elsewhere: '.cache' },
};

/** Nothing for a container's user who has no home. */
function homeFolder(): string | undefined {
  try {
    return os.homedir() || undefined;
  } catch {
    return undefined;
  }
}

/** Where this system has the app keep a user's settings, or cache. Nothing if the user has no such place. */
export function userFolder(kind: keyof typeof PLACES): string | undefined {
  const { variable, onWindows, onMac, elsewhere } = PLACES[kind];
  const given = process.env[variable] || (process.platform === 'win32' && process.env[onWindows]);
  if (given) return nodePath.join(given, 'ckpt-triage');
  const home = homeFolder();
  return home && nodePath.join(home, process.platform === 'darwin' ? onMac : elsewhere, 'ckpt-triage');
}
