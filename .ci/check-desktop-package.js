/** Packs the app against a stand-in for Electron's runtime, and checks the result as far as Node can. */
import assert from 'node:assert/strict';
import { execFileSync, fork } from 'node:child_process';
import { on } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { listPackage } from '@electron/asar';
import { FuseV1Options, getCurrentFuseWire } from '@electron/fuses';
import { LinuxPackager, Packager } from 'app-builder-lib';
import appImage from 'app-builder-lib/out/targets/appimage/AppImageTarget.js';
import { LinuxTargetHelper } from 'app-builder-lib/out/targets/LinuxTargetHelper.js';
import { checkpointOf, writeCheckpoint } from '../test/bench/checkpoints.js';

const FUSE_SENTINEL = 'dL7pKGdnNz796PbbjQWNKmHXBZaB9tsX';
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'triage-package-'));
process.on('exit', () => fs.rmSync(scratch, { recursive: true }));
const inScratch = (...names) => path.join(scratch, ...names);

fs.mkdirSync(inScratch('runtime/resources'), { recursive: true });
fs.writeFileSync(inScratch('runtime/electron'), `${FUSE_SENTINEL}\x01\x09111111111`, { mode: 0o755 });
execFileSync(
  'npx',
  [
    'electron-builder',
    '--linux',
    '--dir',
    `-c.electronDist=${inScratch('runtime')}`,
    `-c.directories.output=${inScratch('out')}`,
  ],
  { stdio: 'inherit' },
);
const packed = inScratch(
  'out',
  fs.readdirSync(inScratch('out')).find((name) => name.endsWith('unpacked')),
);

const held = listPackage(path.join(packed, 'resources/app.asar'));
for (const name of ['main.js', 'preload.cjs', 'renderer/index.html', 'sample/ages.json'])
  assert(held.includes(`/dist/${name}`), `${name} is absent`);
const strays = held.filter(
  (name) => !/^\/(package\.json$|dist(\/|$)|node_modules(\/@node-rs(\/|$)|$))/.test(name) || /\.map$/.test(name),
);
assert.deepEqual(strays, []);

const fuses = await getCurrentFuseWire(path.join(packed, 'ckpt-triage-desktop'));
const states = [
  'RunAsNode',
  'EnableNodeOptionsEnvironmentVariable',
  'EnableNodeCliInspectArguments',
  'EnableCookieEncryption',
  'OnlyLoadAppFromAsar',
];
assert.equal(String.fromCharCode(...states.map((name) => fuses[FuseV1Options[name]])), '00001');

// The installers cannot be built here, but electron-builder can say what their desktop entries would run.
const packager = new Packager({ projectDir: process.cwd() });
await packager.validateConfig();
const linux = new LinuxPackager(packager);
const helper = new LinuxTargetHelper(linux);
const execOf = (entry) => /^Exec=(.*)$/m.exec(entry)[1];
assert.equal(execOf(await new appImage.default('', linux, helper, scratch).desktopEntry.value), 'AppRun %U');
assert.match(execOf(await helper.computeDesktopEntry({ ...linux.config.linux, ...linux.config.deb })), /^[^%]* %f$/);

// Large enough for the workers, with its last tensor damaged.
fs.mkdirSync(inScratch('run'));
writeCheckpoint(inScratch('run/model.pt'), checkpointOf({ tensors: 10, floats: 2 ** 20 }));
const file = fs.openSync(inScratch('run/model.pt'), 'r+');
fs.writeSync(file, 'damage', fs.fstatSync(file).size - 100_000);
const unpacked = path.join(packed, 'resources/app.asar.unpacked');
const env = { ...process.env, XDG_CACHE_HOME: scratch, NODE_DEBUG: 'worker,module' };
const engine = fork(path.join(unpacked, 'dist/engine.cjs'), { env, stdio: ['ignore', 'ignore', 'pipe', 'ipc'] });
let log = '';
engine.stderr.on('data', (chunk) => (log += chunk));
async function call(method, args) {
  engine.send({ id: 1, method, args });
  for await (const [{ answer }] of on(engine, 'message', { signal: AbortSignal.timeout(60_000) }))
    if (answer) return answer.value;
}
try {
  await call('open', { path: inScratch('run'), timeoutSeconds: 30, quietSeconds: 600, excludes: [] });
  await call('rescan');
  await call('deepCheck', {});
  assert.match((await call('report')).items[0].reason, /checksum of tensor model\.layers\.9\.weight is wrong/);
  assert.match(log, /starts worker script .*unpacked\/dist\/worker\.cjs/);
  assert.doesNotMatch(log, /gets uncaught exception/);
  assert.match(log, /load ".*unpacked\/node_modules\/@node-rs\/.*\.node"/);
} finally {
  engine.kill('SIGKILL');
}
console.log('The desktop package holds what it needs, and its engine, workers and addon run.');
