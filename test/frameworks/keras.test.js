import { describe, expect, test } from 'vitest';
import { fix, kindsOf, scan } from '../support/engine.js';
import { cut, fixture } from '../support/fixtures.js';
import { contentsOf, folder, folderInTurns, read } from '../support/folders.js';
import { cli } from '../support/processes.js';

const WEIGHTS = fixture('model.weights.h5');

describe('BackupAndRestore', () => {
  const backup = { 'latest.weights.h5': WEIGHTS, 'training_metadata.json': '{"epoch": 2, "batch": 0}' };
  const doubled = { ...backup, 'latest.weights.h5.bkp': WEIGHTS };

  const COPY = { 'latest.weights.h5.bkp': 'orphaned' };

  test('its own copy is a backup, which stays unless the user asks', async () => {
    const report = await scan(folder(doubled));
    expect([report.problems, kindsOf(report, true), report.run.resume]).toEqual([COPY, [], 'latest.weights.h5']);
  });

  test('torn weights are restored from that copy, and never the other way round', async () => {
    const root = folder({ ...doubled, 'latest.weights.h5': cut(WEIGHTS) });
    await fix(root);
    expect(read(root, 'latest.weights.h5')).toEqual(WEIGHTS);
    expect((await scan(root)).run.restart).toMatchObject({ picks: 'latest.weights.h5', outcome: 'loads' });
  });

  test('falls back on that copy by itself, and crashes without one', async () => {
    const restart = async (files) => (await scan(folder({ ...files, 'latest.weights.h5': cut(WEIGHTS) }))).run.restart;
    expect(await restart(doubled)).toMatchObject({ picks: 'latest.weights.h5.bkp', outcome: 'loads' });
    expect((await restart(backup)).outcome).toBe('crashes');
  });

  test('crashes on a torn record of the epoch, and its whole weights are left alone', async () => {
    const root = folder({ ...doubled, 'training_metadata.json': '' });
    const [report, before] = [await scan(root), contentsOf(root)];
    expect([report.problems, report.run.restart.outcome]).toEqual([
      { ...COPY, 'training_metadata.json': 'torn' },
      'crashes',
    ]);
    await fix(root);
    expect(contentsOf(root)).toEqual(before);
  });

  test("someone's own file of that name is no part of a save", async () => {
    expect((await scan(folder({ 'model.weights.h5': WEIGHTS, 'training_metadata.json': '' }))).problems).toEqual({});
  });
});

describe('shards', () => {
  const shard = (epoch, number) => `model_${epoch}_0000${number}.weights.h5`;
  const save = (epoch) => ({
    [`model_${epoch}.weights.json`]: '{"weight_map": {}}',
    ...Object.fromEntries([0, 1, 2].map((number) => [shard(epoch, number), WEIGHTS])),
  });
  const run = (change) => {
    const newest = Object.entries({ ...save(6), ...change }).filter(([, bytes]) => bytes !== null);
    return folderInTurns(save(4), save(5), Object.fromEntries(newest));
  };

  test('are one save, which is named by its index', async () => {
    const report = await scan(run({}));
    expect([report.problems, report.fixes, report.run.resume]).toEqual([{}, [], 'model_6.weights.json']);
  });

  test.each([
    // Keras writes a valid index after each shard, so a killed save shows only against the ones before it.
    [shard(6, 2), 'missing', null],
    [shard(6, 1), 'missing', null],
    [shard(6, 1), 'torn', cut(WEIGHTS)],
    ['model_6.weights.json', 'missing', null],
    ['model_6.weights.json', 'torn', ''],
  ])('with %s %s, the whole save is set aside', async (name, status, bytes) => {
    const root = run({ [name]: bytes });
    expect((await scan(root)).problems).toEqual({ [name]: status });
    expect((await cli(['latest', root])).stdout).toBe(`${root}/model_5.weights.json\n`);
    await fix(root);
    expect(contentsOf(root)).toEqual(contentsOf(folder({ ...save(4), ...save(5) })));
  });

  test('that are fewer and larger than before are only doubted', async () => {
    const larger = Buffer.concat([WEIGHTS, Buffer.alloc(WEIGHTS.length, 1)]);
    const report = await scan(run({ [shard(6, 1)]: larger, [shard(6, 2)]: null }));
    expect([report.problems, report.fixes, report.run.resume]).toEqual([{}, [], 'model_6.weights.json']);
    expect(report.run.evidence.resume.basis).toBe('guessed');
  });

  test('are steps where no index of their series lies beside them', async () => {
    const steps = { 'cnn_00001.weights.h5': WEIGHTS, 'cnn_00002.weights.h5': cut(WEIGHTS) };
    for (const others of [{}, { 'class.weights.json': '{}' }])
      expect((await scan(folder({ ...steps, ...others }))).run.resume).toBe('cnn_00001.weights.h5');
  });
});

test('a loss in its name makes an HDF5 file a save, and a number alone does not', async () => {
  const { items } = await scan(folder({ 'ep001-loss6.137-val_loss4.858.h5': WEIGHTS, 'ep001.h5': WEIGHTS }));
  expect(items.map(({ path }) => path)).toEqual(['ep001-loss6.137-val_loss4.858.h5']);
});

test('latest says why it passes over a whole final model', async () => {
  const model = fixture('model.keras');
  const root = folderInTurns({ 'model.01.keras': model }, { 'final.keras': model });
  expect((await cli(['latest', root])).stderr).toContain('its step is not known');
});
