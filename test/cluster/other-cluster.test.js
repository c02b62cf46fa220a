import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { CLI } from '../support/fixtures.js';
import { folder, read, scratch } from '../support/folders.js';
import { damagedRuns } from '../support/hosts/cluster.js';
import { start } from '../support/processes.js';

/** A second cluster needs Slurm's accounting database, so scripts answer as its commands do, and record their calls. */
function scanOnOtherCluster(queue) {
  const bin = scratch();
  const answers = { sbatch: 'cat >/dev/null; echo "42;gpu"', squeue: `printf 'CLUSTER: gpu\\n${queue}'`, scancel: '' };
  for (const [name, answer] of Object.entries(answers))
    fs.writeFileSync(path.join(bin, name), `#!/bin/sh\necho ${name} "$@" >>${bin}/calls\n${answer}\n`, { mode: 0o755 });
  fs.writeFileSync(path.join(bin, 'calls'), '');
  const args = [CLI, 'scan', folder(damagedRuns()), '--deep', '--slurm', '2', '--sbatch=--clusters=gpu'];
  const child = start(process.execPath, args, { cwd: scratch(), env: { PATH: `${bin}:${process.env.PATH}` } });
  return { child, calls: () => read(bin, 'calls').toString() };
}

test('an array on another cluster is followed and cancelled there', async () => {
  const { child, calls } = scanOnOtherCluster('42\\n');
  await expect.poll(calls).toMatch(/^squeue --clusters=gpu .*--jobs=42$/m);
  child.kill('SIGINT');
  await child.ended;
  expect(calls()).toMatch(/^scancel --clusters=gpu 42$/m);
});

test('the line that names the cluster is not taken for a job in its queue', async () => {
  expect(await scanOnOtherCluster('').child.ended).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('No result'),
  });
});
