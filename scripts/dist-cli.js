/** `npm run dist:cli`: packs the command line, with the Node that runs this script, into one archive in `release/`. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const ROOT = path.join(import.meta.dirname, '..');
const LAUNCHER = `#!/bin/sh
# Runs ckpt-triage with the Node that lies beside it. This file may be linked to from anywhere.
self=$0
[ -L "$self" ] && self=$(command -p readlink -f -- "$self")
case $self in */*) here=\${self%/*} ;; *) here=. ;; esac
exec "$here/../runtime/node" "$here/../dist/cli.js" "$@"
`;

function fail(message) {
  console.error(message);
  process.exit(1);
}

if (process.platform !== 'linux') fail('The archive is for Linux, and holds this Node, so it must be made on Linux.');
if (Object.entries(process.config.variables).some(([name, value]) => name.startsWith('node_shared') && value === true))
  fail("This Node needs its distribution's libraries. Make the archive with a Node from nodejs.org.");
const nodeLicence = ['../LICENSE', '../share/doc/nodejs/LICENSE']
  .map((name) => path.join(path.dirname(process.execPath), name))
  .find(fs.existsSync);
if (!nodeLicence) fail("Node's licence must go with it, and was not found. Use a Node from nodejs.org.");

const { name, version, type } = JSON.parse(fs.readFileSync(path.join(ROOT, 'package.json'), 'utf8'));
const system = `linux-${process.arch}`;
const top = `${name}-cli-${version}-${system}`;
const stage = fs.mkdtempSync(path.join(os.tmpdir(), 'ckpt-triage-cli-'));
const staged = (file) => path.join(stage, top, file);
const archive = path.join(ROOT, 'release', `${top}.tar.gz`);
try {
  const addons = ['crc32', `crc32-${system}-gnu`].map((one) => `node_modules/@node-rs/${one}`);
  for (const file of [
    'dist',
    'docs',
    'README.md',
    'LICENSE',
    ...addons.filter((one) => fs.existsSync(path.join(ROOT, one))),
  ])
    fs.cpSync(path.join(ROOT, file), staged(file), { recursive: true });
  fs.cpSync(process.execPath, staged('runtime/node'));
  fs.cpSync(nodeLicence, staged('runtime/LICENSE'));
  fs.writeFileSync(staged('package.json'), JSON.stringify({ name, version, type }));
  fs.mkdirSync(staged('bin'));
  fs.writeFileSync(staged(`bin/${name}`), LAUNCHER, { mode: 0o755 });
  fs.mkdirSync(path.dirname(archive), { recursive: true });
  execFileSync('tar', ['--create', '--gzip', '--owner=0', '--group=0', '--file', archive, '--directory', stage, top]);
} finally {
  fs.rmSync(stage, { recursive: true });
}
console.log(archive);
