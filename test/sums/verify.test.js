import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { bytesOf, checkpointOf } from '../bench/checkpoints.js';
import { kindsOf, scan, scanned, seal, verify } from '../support/engine.js';
import { filesOf, fixture, step } from '../support/fixtures.js';
import { date, folder, read } from '../support/folders.js';
import { rot, sha256, withFourBytesChanged, withSums } from '../support/inputs/sums.js';
import { cli } from '../support/processes.js';

const TENSORS = fixture('model.safetensors');
const NEWEST = 'checkpoint-20/model.safetensors';

async function sealedTrainer() {
  const root = folder(filesOf('trainer'));
  await seal(root);
  return root;
}

describe('a finding of verify', () => {
  test('makes the save corrupt for every later command', async () => {
    const root = await sealedTrainer();
    rot(root, NEWEST);
    expect((await cli(['latest', root])).stdout).toContain('checkpoint-20');
    expect((await cli(['verify', root])).status).toBe(1);
    expect((await cli(['latest', root])).stdout.trim()).toBe(path.join(root, 'checkpoint-10'));
    const report = await scan(root);
    expect(report.problems).toEqual({ 'checkpoint-20': 'corrupt', [NEWEST]: 'corrupt' });
    expect(kindsOf(report, true)).toEqual([]);
  });

  test.each(Object.keys(filesOf('trainer/checkpoint-20')))('counts against the save if it is of %s', async (name) => {
    const root = await sealedTrainer();
    rot(root, `checkpoint-20/${name}`, (bytes) =>
      name.endsWith('.json') ? Buffer.from(String(bytes).replace('  ', ' \t')) : withFourBytesChanged(bytes),
    );
    await verify(root);
    const { status, warnings } = (await scan(root)).item('checkpoint-20');
    expect(status !== 'healthy' || warnings.includes('differs-from-sum')).toBe(true);
  });

  test('is kept when the save itself was opened', async () => {
    const root = await sealedTrainer();
    rot(root, NEWEST);
    await verify(path.join(root, 'checkpoint-20'));
    expect((await scan(root)).problems).toHaveProperty(['checkpoint-20'], 'corrupt');
  });

  test('goes once the file is restored and verified again', async () => {
    const root = await sealedTrainer();
    const session = await scanned(root);
    const statusAfterVerifying = async () => {
      rot(root, NEWEST);
      await session.verifySums();
      return (await session.report()).items.find((item) => item.path === 'checkpoint-20').status;
    };
    // Flipping the same bits again restores the file.
    expect([await statusAfterVerifying(), await statusAfterVerifying()]).toEqual(['corrupt', 'healthy']);
  });

  test('only warns of a file that a job has saved again', async () => {
    const root = folder({
      ...withSums({ 'a/last.pt': step(100), 'b/last.safetensors': TENSORS }),
      'a/last.pt': step(200),
      'b/last.safetensors': withFourBytesChanged(TENSORS),
    });
    date(path.join(root, 'SHA256SUMS'), 2 * 86_400);
    expect((await verify(root)).problems).toHaveLength(2);
    const { problems, items } = await scan(root);
    expect([problems, items.filter(({ warnings }) => warnings.includes('differs-from-sum')).length]).toEqual([{}, 2]);
  });
});

describe('what is absent', () => {
  test('comes after what has changed, and an older save takes one line', async () => {
    const root = await sealedTrainer();
    fs.rmSync(path.join(root, 'checkpoint-10'), { recursive: true });
    fs.rmSync(path.join(root, 'checkpoint-20/config.json'));
    rot(root, NEWEST);
    const { status, stdout } = await cli(['verify', root]);
    expect(status).toBe(1);
    expect(stdout).toMatch(
      /^differs +checkpoint-20\/model\.safetensors\nabsent +checkpoint-20\/config\.json\n1 older save \(8 files\) is gone/,
    );
    expect(JSON.parse((await cli(['verify', root, '--json'])).stdout).problems).toHaveLength(10);
  });

  test.each([
    ['an older file', ['step_1.pt', 'step_2.pt'], 'step_1.pt', 'step_1.pt'],
    ['the newest file', ['step_1.pt', 'step_2.pt'], 'step_2.pt', undefined],
    [
      'one rank of an older save',
      ['step_1_rank0.pt', 'step_1_rank1.pt', 'step_2_rank0.pt'],
      'step_1_rank0.pt',
      undefined,
    ],
    ['a whole run', ['run_1/step_1.pt', 'run_2/step_1.pt'], 'run_1/step_1.pt', undefined],
    [
      'a shard',
      ['model-00001-of-00002.safetensors', 'model-00002-of-00002.safetensors'],
      'model-00001-of-00002.safetensors',
      undefined,
    ],
  ])('is an older save only if all of one has gone before a later one: %s', async (_, names, gone, olderSave) => {
    const files = names.map((name) => [name, name.endsWith('.pt') ? fixture('stepless.pt') : TENSORS]);
    const { problems } = await verify(folder({ ...withSums(Object.fromEntries(files)), [gone]: null }));
    expect(problems.map((one) => [one.path, one.olderSave])).toEqual([[gone, olderSave]]);
  });
});

describe('a sealed file is read once', () => {
  const bytesRead = () => Number(/rchar: (\d+)/.exec(fs.readFileSync('/proc/self/io', 'utf8'))[1]);

  test.for([
    ['a few large tensors', { tensors: 3, floats: 3_000_001 }],
    ['many small ones', { tensors: 900, floats: 10_001 }],
  ])('by the deep check and by seal, with %s', async ([, shape], context) => {
    context.skip(!fs.existsSync('/proc/self/io'), "needs the system's count of bytes read");
    const bytes = bytesOf(checkpointOf(shape));
    const root = folder({ 'step_100.pt': bytes });
    const session = await scanned(root);
    for (const work of [() => session.seal({}), () => session.deepCheck({})]) {
      const before = bytesRead();
      await work();
      expect((bytesRead() - before) / bytes.length).toBeCloseTo(1, 0);
    }
    expect(String(read(root, 'SHA256SUMS'))).toBe(`${sha256(bytes)}  step_100.pt\n`);
    expect((await session.report()).items).toMatchObject([
      { status: 'healthy', warnings: expect.not.arrayContaining(['differs-from-sum']) },
    ]);
  });

  test.each(['dcp', 'deepspeed', 'megatron-dist', 'orbax', 'orbax-zarr', 'tensorflow', 'saved-model', 'lightning'])(
    'and gets its true sum, whichever way %s is read',
    async (name) => {
      const root = folder(filesOf(name, 'run'));
      await seal(root);
      const lists = fs.readdirSync(root, { recursive: true }).filter((one) => path.basename(one) === 'SHA256SUMS');
      expect(lists).not.toEqual([]);
      for (const list of lists)
        for (const line of String(read(root, list)).trimEnd().split('\n'))
          expect(line.slice(0, 64)).toBe(sha256(read(root, path.join(path.dirname(list), line.slice(66)))));
    },
  );
});
