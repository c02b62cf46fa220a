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

/** Where this system has the app keep a user's settings, or cache. */
export function userFolder(kind: keyof typeof PLACES): string {
  const { variable, onWindows, onMac, elsewhere } = PLACES[kind];
  const given = process.env[variable] || (process.platform === 'win32' && process.env[onWindows]);
  return nodePath.join(
    given || nodePath.join(os.homedir(), process.platform === 'darwin' ? onMac : elsewhere),
    'ckpt-triage',
  );
}
