import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { folder, scratch } from '../support/folders.js';
import { comparable, damagedRuns } from '../support/hosts/cluster.js';
import { cli } from '../support/processes.js';

test('parts that are run by hand merge into the report of a local scan, and an absent part is unreadable', async () => {
  const [root, parts] = [folder(damagedRuns()), path.join(scratch(), 'parts')];
  const { stdout } = await cli(['split', root, '--into', '3', '--parts', parts]);
  expect(stdout).toBe([0, 1, 2].map((index) => `ckpt-triage part ${parts} ${index}\n`).join(''));
  const plan = JSON.parse(fs.readFileSync(path.join(parts, 'plan.json'), 'utf8'));
  const sizes = plan.parts.map(({ bytes }) => bytes);
  expect(Math.max(...sizes) / Math.min(...sizes)).toBeLessThan(1.2);

  const runPart = (index) => cli(['part', parts, index], { env: { XDG_CACHE_HOME: scratch() } });
  await Promise.all(['0', '1'].map(runPart));
  const { items } = JSON.parse((await cli(['merge', parts, '--json'])).stdout);
  const unreadable = items
    .filter(({ status, format }) => status === 'unreadable' && format !== 'folder')
    .map((item) => item.path);
  expect(unreadable).toEqual(expect.arrayContaining(plan.parts[2].files));

  await runPart('2');
  expect(comparable(await cli(['merge', parts, '--json']))).toEqual(
    comparable(await cli(['scan', root, '--deep', '--json'])),
  );
});

test('the parts may not lie under PATH', async () => {
  const root = folder(damagedRuns());
  expect(await cli(['split', '.', '--into', '2'], { cwd: root })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('outside it'),
  });
});
