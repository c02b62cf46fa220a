import { describe, expect, test } from 'vitest';
import { fix, open, undo } from '../support/engine.js';
import { cut, filesOf, fixture } from '../support/fixtures.js';
import { contentsOf, folder, folderInTurns, hashOf, TRASH } from '../support/folders.js';
import { training } from '../support/inputs/trainings.js';
import { cli } from '../support/processes.js';

const job = training();
const isAnywhere = (root, bytes) => Object.values(contentsOf(root, { trash: true })).includes(hashOf(bytes));
const purge = async (root) => (await open(root)).purge({});

describe.each([
  ['loose files', (at, part) => `${part}_${at}.pt`],
  ['a folder', (at, part) => `step_${at}/${part}.pt`],
])('a final model that was saved without its optimizer, as %s,', (_, nameOf) => {
  const save = (at) => ({ [nameOf(at, 'model')]: job.weights(at), [nameOf(at, 'optimizer')]: job.optimizer(at) });
  const FINAL = job.weights(300);
  const run = (newest = FINAL) => folderInTurns(save(100), save(200), { [nameOf(300, 'model')]: newest });

  test('outlives fix and purge, and is deleted only by its id', async () => {
    const root = run();
    await fix(root);
    const { status, stdout } = await cli(['purge', root, '--yes']);
    expect([status, stdout, isAnywhere(root, FINAL)]).toEqual([0, expect.stringContaining('purge --id ID'), true]);
    const [id] = /\b[\da-f]{16}\b/.exec(stdout);
    expect([(await cli(['purge', root, '--id', id])).status, isAnywhere(root, FINAL)]).toEqual([0, true]);
    expect((await cli(['purge', root, '--id', id, '--yes'])).status).toBe(0);
    expect(Object.keys(contentsOf(root, { trash: true })).filter((name) => /300|^\.ckpt/.test(name))).toEqual([]);
  });

  test('goes to the trash under --no-trash, and comes back after a purge', async () => {
    const root = run();
    const original = contentsOf(root);
    expect((await cli(['fix', root, '--yes', '--no-trash'])).stdout).toMatch(/to the trash[^]*final model/);
    await purge(root);
    await undo(root);
    expect(contentsOf(root, { trash: true })).toEqual(original);
  });

  test('is purged once the job has got as far again', async () => {
    const root = run();
    await fix(root);
    folder(save(400), root);
    expect([(await purge(root)).left, isAnywhere(root, FINAL)]).toEqual([[], false]);
  });

  test('is not spared if its weights are torn', async () => {
    const root = run(cut(FINAL));
    await fix(root, { forGood: true });
    expect([isAnywhere(root, cut(FINAL)), TRASH in contentsOf(root, { trash: true })]).toEqual([false, false]);
  });

  test('does not keep the rest of the trash from being emptied', async () => {
    const root = folder({ 'other.pt.tmp': cut(job.full(100)) }, run());
    await fix(root);
    const { purged, left } = await purge(root);
    expect(purged.map(({ from }) => from)).toEqual(['other.pt.tmp']);
    await (await open(root)).putBack({ id: left[0].id });
    expect(contentsOf(root)[nameOf(300, 'model')]).toBe(hashOf(FINAL));
  });
});

test.each([
  ['a distributed checkpoint', 'dcp', 'step_200/__0_0.distcp'],
  ["Megatron's ranks", 'megatron', 'iter_0000200/mp_rank_01/model_optim_rng.pt'],
])('%s with a torn shard holds no whole weights', async (_, name, shard) => {
  const root = folder({ ...filesOf(name), [shard]: cut(fixture(`${name}/${shard}`)) });
  await fix(root);
  const { purged, left } = await purge(root);
  expect([purged.length > 0, left]).toEqual([true, []]);
});

test('an id that is not in the trash is an error', async () => {
  const { status, stderr } = await cli(['purge', folder({}), '--id', '0123456789abcdef', '--yes']);
  expect([status, stderr]).toEqual([2, expect.stringContaining('no item 0123456789abcdef')]);
});
