import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { TRASH } from '../support/folders.js';

/** Lays a case's tree out, and tells what has become of it. */

const DAY = 86_400;

export const walk = (root) =>
  fs.readdirSync(root, { withFileTypes: true }).flatMap((entry) => {
    const children = entry.isDirectory() ? walk(path.join(root, entry.name)) : [];
    return [...children.map((child) => `${entry.name}/${child}`), entry.name];
  });

export const at = (root, text) => text.replaceAll('@ROOT@', root);
export const inside = (name, top) => name === top || name.startsWith(`${top}/`);

/** Copies a case's tree to `root` with its links, empty folders and ages. */
export function layOut(source, spec, root) {
  fs.mkdirSync(root);
  for (const name of fs.existsSync(source) ? walk(source) : []) {
    const from = path.join(source, name);
    if (!fs.lstatSync(from).isFile()) continue;
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), fs.readFileSync(from));
  }
  for (const [name, text] of Object.entries(spec.files ?? {})) fs.writeFileSync(path.join(root, name), at(root, text));
  for (const name of spec.emptyDirs ?? []) fs.mkdirSync(path.join(root, name), { recursive: true });
  for (const [name, target] of Object.entries(spec.symlinks ?? {})) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.symlinkSync(target, path.join(root, name));
  }
  const now = Date.now() / 1000;
  const newestChild = new Map();
  for (const name of [...walk(root), '.']) {
    const age = spec.ages?.[name] ?? newestChild.get(name) ?? DAY;
    fs.lutimesSync(path.join(root, name), now - age, now - age);
    const parent = path.posix.dirname(name);
    newestChild.set(parent, Math.min(age, newestChild.get(parent) ?? Infinity));
  }
}

/** Maps each path under `root` to a digest of what it is. */
export function snapshot(root, { withTrash = false } = {}) {
  const digest = (file) => {
    const stat = fs.lstatSync(file);
    if (stat.isDirectory()) return 'folder';
    if (stat.isSymbolicLink()) return `link:${fs.readlinkSync(file)}`;
    return createHash('sha256').update(fs.readFileSync(file)).digest('hex');
  };
  const names = walk(root).filter((name) => withTrash || !name.split('/').includes(TRASH));
  return new Map(names.map((name) => [name, digest(path.join(root, name))]));
}

export const differences = (wanted, found) =>
  [...new Set([...wanted.keys(), ...found.keys()])]
    .filter((name) => wanted.get(name) !== found.get(name))
    .map((name) => `${name} ${!found.has(name) ? 'is gone' : wanted.has(name) ? 'has other content' : 'is there'}`);
