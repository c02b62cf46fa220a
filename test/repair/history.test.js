import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { refusalsOf, scan, scanned } from '../support/engine.js';
import { cut, filesOf, fixture, step } from '../support/fixtures.js';
import { contentsOf, folder, hashOf, read } from '../support/folders.js';
import { CRASHES, diverged } from '../support/inputs/crashes.js';
import { cli } from '../support/processes.js';

const under = (run, files) =>
  Object.fromEntries(Object.entries(files).map(([name, content]) => [`${run}/${name}`, content]));
const historyOf = async (root) => JSON.parse((await cli(['history', root, '--json'])).stdout).changes;

test("one run's change is undone by itself, though a later one no longer can be", async () => {
  const root = folder({ ...under('a', CRASHES.restore()), ...under('b', CRASHES.restore()) });
  const original = contentsOf(path.join(root, 'a'));
  for (const run of ['a', 'b']) await cli(['fix', root, '--yes', '--run', run]);
  fs.writeFileSync(path.join(root, 'b/model.pt'), step(300));
  const changes = await historyOf(root);
  expect(changes).toMatchObject([
    { run: 'b', undoable: false, obstacle: 'b/model.pt has been written since the fix.' },
    { run: 'a', undoable: true, summary: expect.stringMatching(/^Restore model.pt/), by: expect.stringContaining('@') },
  ]);
  expect((await historyOf(path.join(root, 'a')))[0].id).toBe(changes[1].id);

  expect((await cli(['undo', root, '--id', changes[0].id])).status).toBe(1);
  expect((await cli(['undo', root, '--id', changes[1].id])).status).toBe(0);
  expect((await cli(['undo', root, '--id', changes[1].id])).status).toBe(1);
  expect([contentsOf(path.join(root, 'a'), { trash: true }), read(root, 'b/model.pt')]).toEqual([original, step(300)]);
});

test('one fix of several runs is a change in each, and one that only renames is a change too', async () => {
  const root = folder({ 'a/model.pt.bak': step(100), 'b/model.pt.bak': step(100) });
  await cli(['fix', root, '--yes']);
  await cli(['undo', root, '--id', (await historyOf(root)).find(({ run }) => run === 'a').id]);
  expect(Object.keys(contentsOf(root))).toEqual(['a', 'a/model.pt.bak', 'b', 'b/model.pt']);
});

test('fixes that want the same name are all refused, and the others are applied', async () => {
  const temps = { 'last.pt.tmp.1': step(100), 'last.pt.tmp.3': step(300) };
  const root = folder({ 'last.pt': step(200), ...temps, 'other/model.pt.bak': step(100) });
  const session = await scanned(root);
  const ids = (await session.report()).fixes.filter(({ kind }) => kind !== 'delete').map(({ id }) => id);
  expect(refusalsOf(await session.applyFixes({ ids }))).toEqual(
    Array(2).fill(expect.stringContaining('disagree about last.pt')),
  );
  expect(contentsOf(root)).toMatchObject({ 'last.pt': hashOf(step(200)), 'other/model.pt': hashOf(step(100)) });
});

test('space is counted in blocks, and a file with another hard link frees none', async () => {
  const root = folder({ 'a.pt': step(100), 'a.pt.tmp.1': '', 'a.pt.tmp.2': cut(step(100)) });
  fs.truncateSync(path.join(root, 'a.pt.tmp.1'), 5e9);
  fs.linkSync(path.join(root, 'a.pt.tmp.2'), path.join(root, 'kept.txt'));
  const session = await scanned(root, { quietSeconds: 0 });
  expect((await session.report()).fixes.map(({ diskBytes }) => diskBytes)).toEqual([0, 0]);
  await session.fix({ selection: {}, forGood: false });
  expect((await cli(['purge', root])).stdout).toContain('2 items (0 bytes)');
});

test('a rollback also clears a torn newest save', async () => {
  const root = folder({ ...diverged(), 'step_900.pt': cut(diverged()['step_800.pt']) });
  const session = await scanned(root, { values: true });
  const { id } = (await session.report()).fixes.find(({ kind }) => kind === 'roll-back');
  expect(refusalsOf(await session.applyFixes({ ids: [id] }))).toEqual([]);
  expect(await scan(root)).toMatchObject({ problems: {}, run: { latest: 'step_500.pt', state: 'ready' } });
});

test.for(['window', 'command line'])(
  'a salvage inside a folder checkpoint, from the %s, is listed and is no live job',
  async (how) => {
    const item = 'checkpoint-20/optimizer.pt';
    const root = folder({ ...filesOf('trainer'), [item]: cut(fixture(`trainer/${item}`), 0.8) });
    const out = how === 'window' ? `${item}.partial-salvage` : 'checkpoint-20/rescued.pt';
    if (how === 'window') await (await scanned(root)).salvage({ item });
    else await cli(['salvage', path.join(root, item), '--out', path.join(root, out)]);
    const report = await scan(root);
    expect([report.problems, report.item(out)]).toEqual([
      { 'checkpoint-20': 'torn', [item]: 'torn' },
      expect.objectContaining({ kind: 'salvage' }),
    ]);
    expect(report.fixes[0].summary).toContain(`That takes the salvaged ${out} along`);
  },
);
