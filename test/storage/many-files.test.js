import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cut, fixture, step } from '../support/fixtures.js';
import { folder } from '../support/folders.js';
import { CHECKPOINTS, mutantsOf } from '../support/mutations.js';
import { cli } from '../support/processes.js';

test('workers judge a large local tree as the main thread does', async () => {
  const contents = [
    ...CHECKPOINTS.flatMap((name) => [fixture(name), cut(fixture(name))]),
    ...fc.sample(mutantsOf(CHECKPOINTS), { seed: 7, numRuns: 600 }).map((bytes) => Buffer.from(bytes)),
  ];
  const endings = ['.pt', '.pt', '.safetensors', '.ckpt', '.pt.bak', '.pt.tmp', '.bin'];
  const root = folder({
    ...Object.fromEntries(contents.map((bytes, at) => [`run-${at % 20}/step_${at}${endings[at % 7]}`, bytes])),
    'elsewhere/model.pt': step(100),
    'run-0/linked.pt': { link: '../elsewhere/model.pt' },
    'run-0/paths.pth': '/opt/site\n',
  });
  const scan = async (...flags) => {
    const { space, ...report } = JSON.parse((await cli(['scan', root, '--json', ...flags])).stdout);
    expect(space).toBeDefined();
    return report;
  };

  // With a cap on reads, every file is left to the main thread.
  const [shared, alone] = [await scan(), await scan('--jobs', '4')];
  expect(shared).toEqual(alone);
  expect(shared.items.map(({ status }) => status)).toEqual(expect.arrayContaining(['healthy', 'torn', 'corrupt']));
});
