/** Installs the packages if a fresh clone lacks them, or if the lock file has changed since. */
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** Its output goes to standard error, which leaves standard output to the app. */
export function npm(...args) {
  const options = { cwd: ROOT, stdio: ['inherit', 2, 2], shell: process.platform === 'win32' };
  const { status } = spawnSync('npm', args, options);
  if (status !== 0) process.exit(status ?? 1);
}

const versionsIn = (path) => {
  const text = fs.existsSync(`${ROOT}/${path}`) ? fs.readFileSync(`${ROOT}/${path}`, 'utf8') : '{"packages":{}}';
  return Object.entries(JSON.parse(text).packages).filter(([name, { optional }]) => name && !optional);
};

const installed = new Map(versionsIn('node_modules/.package-lock.json'));
if (versionsIn('package-lock.json').some(([name, { version }]) => installed.get(name)?.version !== version)) {
  // Under `npm install --global git+URL`, npm's own settings would make this install global too.
  npm(
    'ci',
    '--global=false',
    '--prefix=.',
    '--include=dev',
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
    '--loglevel=error',
  );
}
