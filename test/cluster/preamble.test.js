import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { CLI, cut, PROJECT, step } from '../support/fixtures.js';
import { date, folder, scratch } from '../support/folders.js';
import { CRASHES } from '../support/inputs/crashes.js';
import { start } from '../support/processes.js';

const [, SCRIPT] = /```bash\n(#!\/bin\/bash.*?)```/s.exec(
  fs.readFileSync(path.join(PROJECT, 'docs/clusters.md'), 'utf8'),
);

/** Runs the manual's batch script, with an `srun` that only prints what it is given. */
function runJob(checkpoints) {
  const bin = folder({ 'ckpt-triage': { link: CLI }, srun: '#!/bin/sh\necho "STARTED $*"\n' });
  fs.chmodSync(path.join(bin, 'srun'), 0o755);
  return start('bash', ['-c', SCRIPT, 'job', checkpoints], { env: { PATH: `${bin}:${process.env.PATH}` } }).ended;
}

test('a job that is requeued seconds after its crash mends its folder and resumes', async () => {
  const root = folder(CRASHES.restore());
  date(path.join(root, 'model.pt'), 1);
  expect((await runJob(root)).stdout).toContain(`STARTED python train.py --resume ${root}/model.pt\n`);
});

test('an empty folder starts afresh', async () => {
  expect((await runJob(scratch())).stdout).toContain('STARTED python train.py\n');
});

test.each([
  ['only torn checkpoints', () => folder({ 'model.pt': cut(step(100)) })],
  ['storage that is not mounted', () => path.join(scratch(), 'absent')],
  ['several runs', () => folder({ 'a/model.pt': step(100), 'b/model.pt': step(100) })],
  ['a fix that is refused', () => folder({ ...CRASHES.restore(), '.ckpt-triage': 'in the way' })],
])('with %s, training does not start', async (_, make) => {
  expect(await runJob(make())).toMatchObject({ status: 1, stdout: expect.not.stringContaining('STARTED') });
});
