import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { fix, kindsOf, open, prune, refusalsOf, scan, scanned, undo } from '../support/engine.js';
import { cut, filesOf } from '../support/fixtures.js';
import { contentsOf, date, folder, folderInOrder, has, read, TRASH } from '../support/folders.js';
import { divergedUnseen } from '../support/inputs/crashes.js';
import { under } from '../support/inputs/laid-out.js';
import { savesAt, scaled, stepsTo, training } from '../support/inputs/trainings.js';
import { interrupt } from '../support/interruption.js';
import { cli } from '../support/processes.js';

const [job, otherSeed] = [training(), training({ seed: 1 })];
const blown = (at, factor = NaN) => job.full(at, { model: scaled(job.network(at), factor) });
const OLD = savesAt('step_#.pt', job.full, stepsTo(600, 300));
const namesIn = (root) => fs.readdirSync(root).filter((name) => name !== TRASH);

/** A project's folder, and the run in it. */
function startedOver(again = otherSeed) {
  const project = folderInOrder(under('run', { ...OLD, ...savesAt('step_#.pt', again.full, [100, 200]) }));
  return { project, run: path.join(project, 'run') };
}

async function take(root, kind, options) {
  const session = await scanned(root);
  const { id } = (await session.report()).fixes.find((one) => one.kind === kind);
  return session.applyFixes({ ids: [id], ...options });
}

describe('a job that started over', () => {
  test('has three ways out, and none is taken unasked', async () => {
    const report = await scan(startedOver().run);
    expect([kindsOf(report, true), kindsOf(report, false)]).toEqual([[], ['roll-back', 'move-away', 'accept']]);
  });

  test.each(['run', 'project'])('has its earlier saves renamed to a folder beside it, from the %s', async (opened) => {
    const places = startedOver();
    const { project, run } = places;
    const [before, { ino }] = [contentsOf(project), fs.statSync(path.join(run, 'step_600.pt'))];
    expect(refusalsOf(await take(places[opened], 'move-away'))).toEqual([]);
    const sibling = path.join(project, namesIn(project)[1]);
    expect([namesIn(run), namesIn(sibling)]).toEqual([['step_100.pt', 'step_200.pt'], Object.keys(OLD)]);
    expect(fs.statSync(path.join(sibling, 'step_600.pt'))).toMatchObject({ ino, nlink: 1 });
    expect((await scan(project)).runs).toMatchObject(
      ['step_200.pt', 'step_600.pt'].map((name) => ({ state: 'ready', resume: expect.stringContaining(name) })),
    );
    expect((await undo(places[opened])).refusal).toBeUndefined();
    expect(contentsOf(project, { trash: true })).toEqual(before);
  });

  test('keeps the moved saves through a purge, and is not undone over a save that it has written since', async () => {
    const { project, run } = startedOver();
    await take(run, 'move-away', { forGood: true });
    fs.writeFileSync(path.join(run, 'step_300.pt'), otherSeed.full(300));
    const before = contentsOf(project);
    expect((await undo(run)).refusal).toContain('step_300.pt has been written since');
    await (await open(run)).purge({});
    expect(contentsOf(project, { trash: true })).toEqual(before);
  });

  test.each(['move-away', 'roll-back', 'accept'])('loses nothing if %s is killed at any moment', async (kind) => {
    for (let at = 1; ; at++) {
      const { project, run } = startedOver();
      const before = contentsOf(project);
      if (!(await interrupt(at, () => take(run, kind)))) return expect(at).toBeGreaterThan(5);
      expect((await undo(run)).refusal).toBeUndefined();
      expect([contentsOf(project), (await scan(run)).run.events.length]).toEqual([before, 1]);
    }
  });

  test('is left what it is writing, and is not rolled back under its feet', async () => {
    const { project, run } = startedOver();
    fs.writeFileSync(path.join(run, 'step_300.pt'), cut(otherSeed.full(300)));
    expect(kindsOf(await scan(run), false)).toEqual(['move-away', 'accept']);
    await take(run, 'move-away');
    expect([namesIn(run), namesIn(path.join(project, namesIn(project)[1]))].map(({ length }) => length)).toEqual([
      3, 3,
    ]);
    expect(has(run, 'step_300.pt')).toBe(true);
  });

  test('goes back to the earlier training, with its pointer', async () => {
    const { run } = startedOver();
    folder({ 'latest_checkpoint.txt': 'step_200.pt\n' }, run);
    await take(run, 'roll-back');
    expect([namesIn(run), String(read(run, 'latest_checkpoint.txt'))]).toEqual([
      ['latest_checkpoint.txt', ...Object.keys(OLD)],
      'step_600.pt\n',
    ]);
    expect((await scan(run)).run).toMatchObject({ state: 'ready', events: [], latest: 'step_600.pt' });
  });

  test('is no longer warned of once that was meant, until that is undone', async () => {
    const { run } = startedOver(job);
    expect((await cli(['latest', run])).status).toBe(2);
    const session = await scanned(run);
    await session.applyFixes({ ids: [(await session.report()).fixes.at(-1).id] });
    expect((await session.report()).runs).toMatchObject([{ state: 'ready', events: [] }]);
    expect((await cli(['latest', run])).stdout).toBe(`${run}/step_200.pt\n`);
    expect((await session.undo({})).undone).toEqual(['Remember that starting over was meant, and end the warning.']);
    expect([(await session.report()).runs[0].state, has(run, TRASH)]).toEqual(['attention', false]);
  });

  test('stays meant through a purge and further saves, but not if it starts over again', async () => {
    const { run } = startedOver();
    const save = (at, { full }, age) => (
      folder({ [`step_${at}.pt`]: full(at) }, run),
      date(path.join(run, `step_${at}.pt`), age)
    );
    await take(run, 'accept');
    await (await open(run)).purge({});
    save(300, otherSeed, 86_400);
    expect((await scan(run)).run.events).toEqual([]);
    save(100, training({ seed: 2 }), 80_000);
    expect((await scan(run)).run.events).toMatchObject([{ kind: 'started-over' }]);
  });
});

describe('a run that diverged', () => {
  const SAVES = {
    ...savesAt('step_#.pt', job.full, stepsTo(500)),
    'step_600.pt': blown(600, 1e4),
    ...savesAt('step_#.pt', blown, [700, 800, 900]),
  };

  test('is pruned to its last saves and its last sound ones', async () => {
    const root = folderInOrder(SAVES);
    await prune(root, { keepLast: 2 });
    expect(namesIn(root)).toEqual(expect.arrayContaining([400, 500, 800, 900].map((at) => `step_${at}.pt`)));
    expect([has(root, 'step_300.pt'), (await scan(root)).run.lastSound]).toEqual([false, 'step_500.pt']);
  });

  test('is searched by pruning until its last sound save is known, if no sample shows it', async () => {
    const root = folder(divergedUnseen());
    await prune(root, { keepLast: 1 });
    expect([100, 500, 800].map((at) => has(root, `step_${at}.pt`))).toEqual([false, true, true]);
  });

  test('goes back to the last sound save by the command that latest prints', async () => {
    const root = folderInOrder(SAVES, { 'last.pt': SAVES['step_900.pt'] });
    const before = contentsOf(root);
    const [, command] = /ckpt-triage (fix .*)/.exec((await cli(['latest', root])).stderr);
    expect((await cli(command.split(' '))).status).toBe(0);
    expect([
      read(root, 'last.pt').equals(SAVES['step_500.pt']),
      has(root, 'step_600.pt'),
      (await cli(['latest', root])).status,
    ]).toEqual([true, false, 0]);
    await undo(root);
    expect(contentsOf(root, { trash: true })).toEqual(before);
  });

  test('goes back to its backup, which no fix removes unasked', async () => {
    const root = folderInOrder({ 'model.pt.bak': job.full(100), 'model.pt': blown(200) });
    expect(kindsOf(await scan(root), true)).toEqual([]);
    await take(root, 'roll-back');
    expect(read(root, 'model.pt').equals(job.full(100))).toBe(true);
  });

  test('does not get NaN copied over its torn last.pt', async () => {
    const root = folderInOrder(SAVES, { 'last.pt': cut(blown(1000)) });
    expect((await fix(root)).outcomes).toEqual([]);
  });

  test('is watched anew once its growth was meant', async () => {
    const root = folderInOrder(savesAt('step_#.pt', job.full), { 'step_400.pt': blown(400, 150) });
    await take(root, 'accept');
    expect((await cli(['latest', root])).stdout).toBe(`${root}/step_400.pt\n`);
    folder({ 'step_500.pt': blown(500) }, root);
    expect((await scan(root)).run.lastSound).toBe('step_400.pt');
  });
});

test('a job that lost its optimizer keeps the save before through pruning, and can go back to it', async () => {
  const root = folderInOrder(
    savesAt('step_#.pt', (at) => job.full(at, { optimizer: job.adam(at > 300 ? at - 300 : at) }), stepsTo(500)),
  );
  await prune(root, { keepLast: 1 });
  expect(namesIn(root)).toEqual(['step_300.pt', 'step_500.pt']);
  await take(root, 'roll-back');
  expect((await scan(root)).run).toMatchObject({ state: 'ready', resume: 'step_300.pt' });
});

describe('fix --back-to', () => {
  test('only shows what it would do, and with --yes rolls back to any save', async () => {
    const root = folder(filesOf('megatron'));
    const before = contentsOf(root);
    expect((await cli(['fix', root, '--back-to', 'iter_0000100'])).stdout).toContain('Roll back to iter_0000100');
    expect(contentsOf(root)).toEqual(before);
    expect((await cli(['fix', root, '--back-to', `${root}/iter_0000100/`, '--yes'])).status).toBe(0);
    expect([has(root, 'iter_0000200'), String(read(root, 'latest_checkpointed_iteration.txt')).trim()]).toEqual([
      false,
      '100',
    ]);
  });

  test.each([
    ['step_250.pt', 2, 'There is no save step_250.pt'],
    ['step_100.pt', 1, 'not an intact save'],
    ['step_300.pt', 1, 'No save is newer than step_300.pt'],
  ])('refuses %s, and says why', async (save, status, why) => {
    const root = folderInOrder({ ...savesAt('step_#.pt', job.full), 'step_100.pt': cut(job.full(100)) });
    expect(await cli(['fix', root, '--back-to', save, '--yes'])).toMatchObject({
      status,
      stderr: expect.stringContaining(why),
    });
  });

  test('refuses while a job may be at work', async () => {
    const root = folderInOrder(savesAt('step_#.pt', job.full));
    date(path.join(root, 'step_300.pt'), 30);
    expect(await cli(['fix', root, '--back-to', 'step_100.pt', '--yes'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('may still be at work'),
    });
    expect(has(root, 'step_200.pt')).toBe(true);
  });
});

describe("a job's state", () => {
  function savedHourly(sinceLast) {
    const root = folder(savesAt('step_#.pt', job.full, stepsTo(600)));
    for (const at of stepsTo(600)) date(path.join(root, `step_${at}.pt`), sinceLast + 36 * (600 - at));
    return root;
  }

  test.each([
    ['running', 1800, ['--keep-last', '1']],
    ['stalled', 4 * 3600, ['--keep-every', '200']],
    ['stalled', 4 * 3600, ['--keep-last', '2', '--no-trash']],
  ])('stays %s through pruning and a purge', async (state, sinceLast, rules) => {
    const root = savedHourly(sinceLast);
    await cli(['prune', root, ...rules, '--yes']);
    await cli(['purge', root, '--yes']);
    expect([has(root, 'step_100.pt'), (await scan(root)).run.job]).toMatchObject([false, { state, saveSeconds: 3600 }]);
  });

  test('stays crashed during a save through a mend, until the job saves again', async () => {
    const root = folderInOrder(savesAt('step_#.pt', job.full), { 'step_400.pt': cut(job.full(400)) });
    await fix(root);
    expect((await scan(root)).run).toMatchObject({ state: 'ready', job: { state: 'crashed', diedSaving: true } });
    fs.writeFileSync(path.join(root, 'step_400.pt'), job.full(400));
    expect((await scan(root)).run.job).toMatchObject({ state: 'running', diedSaving: undefined });
  });
});
