import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { scanned } from '../support/engine.js';
import { PROJECT, step } from '../support/fixtures.js';
import { contentsOf, date, folder, has, hashOf, scratch, TRASH } from '../support/folders.js';
import { CRASHES } from '../support/inputs/crashes.js';
import { cli, start } from '../support/processes.js';

const RESTART_RULE = path.join(PROJECT, 'test/support/live-writer.js');

test.each([
  'temp-rename',
  'bak-rotation',
  'in-place',
  'distributed',
  'trainer',
  'pointer-first',
  'shard-cache',
  'rendezvous',
])('a live %s writer is never disturbed, and none of its checkpoints is called damaged', async (protocol) => {
  const root = scratch();
  const writer = start(process.execPath, [RESTART_RULE, protocol, root]);
  const seen = new Set();
  while (writer.exitCode === null) {
    const session = await scanned(root);
    for (const { kind, status } of (await session.report()).items) if (kind !== 'pointer') seen.add(status);
    expect((await session.fix({ selection: {}, forGood: false })).outcomes).toEqual([]);
  }
  expect(await writer.ended).toMatchObject({ status: 0, stderr: '' });
  expect([...seen].filter((status) => status !== 'healthy')).toEqual(['writing']);
  expect(has(root, TRASH)).toBe(false);
});

function justCrashed() {
  const root = folder(CRASHES.restore());
  date(path.join(root, 'model.pt'), 60);
  return root;
}

function keepGrowing(root) {
  const timer = setInterval(() => fs.appendFileSync(path.join(root, 'model.pt'), 'more'), 200);
  onTestFinished(() => clearInterval(timer));
}

test('--quiet-for mends after a job that has just died, but not under one that still writes', async () => {
  const [dead, alive] = [justCrashed(), justCrashed()];
  expect((await cli(['fix', dead, '--yes'])).stdout).toContain('--quiet-for 0');
  keepGrowing(alive);
  await Promise.all([dead, alive].map((root) => cli(['fix', root, '--yes', '--quiet-for', '0'])));
  expect(contentsOf(dead)).toEqual({ 'model.pt': hashOf(step(100)) });
  expect([has(alive, 'model.pt.bak'), has(alive, TRASH)]).toEqual([true, false]);
});

test('a job cannot be declared dead while a file grows', async () => {
  const root = justCrashed();
  const session = await scanned(root);
  keepGrowing(root);
  await expect(session.declareDead({ run: '.' })).rejects.toThrow('model.pt has just changed');
  expect((await session.report()).fixes).toEqual([]);
});
