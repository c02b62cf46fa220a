import { beforeEach, expect, test } from 'vitest';
import { bytesOf, checkpointOf } from '../bench/checkpoints.js';
import { step } from '../support/fixtures.js';
import { read } from '../support/folders.js';
import { needRoot, OWNER, sharedFolder, startAs } from '../support/hosts/users.js';
import { CRASHES } from '../support/inputs/crashes.js';

const TIGHT = ['--nproc=64', `--as=${4 * 2 ** 30}`];
/** A user of its own, since the limit counts every process of the user. */
const USER = { ...OWNER, uid: 61_110 };

beforeEach(needRoot);

test('with 64 processes, 4 GB and no home or name, a deep check that needs workers and a fix both work', async () => {
  const many = Array.from({ length: 300 }, (_, index) => [`many/step_${index}.pt`, step(100)]);
  const large = bytesOf(checkpointOf({ tensors: 10, floats: 2 ** 20 }));
  const root = sharedFolder({ ...CRASHES.restore(), ...Object.fromEntries(many), 'large/model.pt': large });
  const { stdout } = await startAs(USER, TIGHT, ['scan', root, '--values', '--json']).ended;
  expect(JSON.parse(stdout).items.filter(({ check }) => check === 'deep')).toHaveLength(302);
  expect(await startAs(USER, TIGHT, ['fix', root, '--yes']).ended).toMatchObject({ status: 0, stderr: '' });
  expect(read(root, 'model.pt')).toEqual(step(100));
});

test('so does a scan with 4 GB of data', async () => {
  expect((await startAs(USER, [`--data=${4 * 2 ** 30}`], ['scan', sharedFolder(CRASHES.restore())]).ended).status).toBe(
    1,
  );
});

test('so does serve', async () => {
  const server = startAs(USER, TIGHT, ['serve', sharedFolder(CRASHES.restore())]);
  await expect.poll(() => server.output.stdout + server.output.stderr).toContain('Ctrl-C');
  const [url] = server.output.stdout.split('\n');
  const request = { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: '{}' };
  const runsOf = async () => (await (await fetch(`${url}api/report`, request)).json()).value.runs;
  expect(await (await fetch(url)).text()).toContain('Checkpoint Triage');
  await expect.poll(runsOf).toMatchObject([{ resume: 'model.pt.bak' }]);
});

test('an engine that a limit does stop is reported with that limit', async () => {
  const { status, stderr } = await startAs(USER, ['--nproc=18'], ['scan', sharedFolder(CRASHES.restore())]).ended;
  expect([status, stderr]).toEqual([2, expect.stringContaining('ulimit -u is 18')]);
});
