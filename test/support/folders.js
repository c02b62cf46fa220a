import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';

export const TRASH = '.ckpt-triage';

export function scratch() {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'triage-test-')));
  onTestFinished(() => fs.rmSync(root, { recursive: true, force: true }));
  return root;
}

export function date(file, secondsAgo, now = Date.now()) {
  const time = now / 1000 - secondsAgo;
  fs.lutimesSync(file, time, time);
}

/**
 * Fills a folder, dated a day back. A value is content, `{ link }`, `{}` for an empty folder, or null for nothing.
 * All files get the very same time, since which one a save wrote last is evidence.
 */
export function folder(files, root = scratch()) {
  const now = Date.now();
  for (const [name, content] of Object.entries(files)) {
    if (content === null) continue;
    const file = path.join(root, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    if (typeof content === 'string' || Buffer.isBuffer(content)) fs.writeFileSync(file, content);
    else if (content.link) fs.symlinkSync(content.link, file);
    else fs.mkdirSync(file, { recursive: true });
    for (let dated = file; dated.length >= root.length; dated = path.dirname(dated)) date(dated, 86_400, now);
  }
  return root;
}

export const hashOf = (bytes) => createHash('sha256').update(bytes).digest('hex').slice(0, 16);

/** Every path with what it holds. The trash is left out unless it is asked for. */
export function contentsOf(root, { trash = false } = {}, inside = '') {
  const entries = fs.readdirSync(path.join(root, inside), { withFileTypes: true }).flatMap((entry) => {
    const name = path.join(inside, entry.name);
    if (entry.name === TRASH && !trash) return [];
    if (entry.isDirectory()) return [[name, 'folder'], ...Object.entries(contentsOf(root, { trash }, name))];
    if (entry.isSymbolicLink()) return [[name, `-> ${fs.readlinkSync(path.join(root, name))}`]];
    return [[name, entry.isFile() ? hashOf(fs.readFileSync(path.join(root, name))) : 'special']];
  });
  return Object.fromEntries(entries);
}

export const read = (root, name) => fs.readFileSync(path.join(root, name));
export const has = (root, name) => fs.existsSync(path.join(root, name));

/** Fills a folder in the order given, an hour between one group of files and the next. */
export function folderInTurns(...groups) {
  const [root, now] = [folder(Object.assign({}, ...groups)), Date.now()];
  for (const [turn, files] of groups.entries())
    for (const name of Object.keys(files)) date(path.join(root, name), 86_400 + 3600 * (groups.length - turn), now);
  return root;
}

/** The same with one file in each turn. */
export const folderInOrder = (...groups) =>
  folderInTurns(...groups.flatMap((files) => Object.entries(files).map(([name, content]) => ({ [name]: content }))));
