import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fix, scan } from '../support/engine.js';
import { cut, filesOf, fixture } from '../support/fixtures.js';
import { contentsOf, folder, has } from '../support/folders.js';
import { runOf, without } from '../support/inputs/laid-out.js';
import { SAVED_RUNS } from '../support/inputs/saved-runs.js';

const SETTINGS = { seed: Number(process.env.PROPERTY_SEED ?? 25), numRuns: Number(process.env.PROPERTY_RUNS ?? 6) };

/** What a later release of a framework might write. */
const unknownFile = fc
  .tuple(
    fc.constantFrom('', '', 'extras/', 'v2/state/'),
    fc.constantFrom('bundle', 'params', 'snapshot', 'moments_7', 'learner-state', 'payload.rank0'),
    fc.constantFrom(
      ['.pt', 'weights.pt'],
      ['.pth', 'optimizer.pt'],
      ['.safetensors', 'model.safetensors'],
      ['.npz', 'model.npz'],
    ),
  )
  .map(([place, stem, [extension, source]]) => [place + stem + extension, fixture(source)]);
const unknownFiles = fc.array(unknownFile, { minLength: 1, maxLength: 3 });

const inside = (save, files) => Object.fromEntries(files.map(([name, bytes]) => [path.join(save, name), bytes]));

async function expectUntouched(files) {
  const root = folder(files);
  const before = contentsOf(root);
  await fix(root);
  expect(contentsOf(root)).toEqual(before);
  return root;
}

test.each(SAVED_RUNS)(
  '$name stays healthy with whole files that we do not know',
  async ({ name, newest, framework }) => {
    const property = fc.asyncProperty(unknownFiles, async (added) => {
      const { problems, runs } = await scan(await expectUntouched({ ...runOf(name), ...inside(newest, added) }));
      expect(problems).toEqual({});
      // In a script's own folder, a file with another number may show a run and not one save.
      if (framework !== 'a folder for each step') expect(runs).toMatchObject([{ framework, resume: newest }]);
    });
    await fc.assert(property, SETTINGS);
  },
);

/** These parts are named by their save's own index, which shows the damage whatever else is there. */
const INDEXED = /\.distcp$|\/[0-9a-f]{32,}$|\.data-\d+-of-\d+$/;

test.each(SAVED_RUNS.filter(({ part }) => !INDEXED.test(part)))(
  '$name is not moved when whole files that we do not know stand in for $part',
  async ({ name, newest, part }) => {
    const property = fc.asyncProperty(unknownFiles, async (added) => {
      await expectUntouched({ ...runOf(name), [part]: null, ...inside(newest, added) });
    });
    await fc.assert(property, SETTINGS);
  },
);

test.each(SAVED_RUNS)(
  'beside an unknown file, a cut $part of $name is still damage',
  async ({ name, newest, part }) => {
    const files = runOf(name);
    const root = folder({ ...files, [part]: cut(files[part]), [`${newest}/bundle.pt`]: fixture('weights.pt') });
    expect((await scan(root)).problems).toMatchObject({ [newest]: 'torn' });
  },
);

test("an unknown file does not excuse a shard that the save's own index names", async () => {
  const root = folder({
    ...filesOf('dcp'),
    'step_200/__1_0.distcp': null,
    'step_200/bundle.pt': fixture('weights.pt'),
  });
  await fix(root);
  expect(has(root, 'step_200')).toBe(false);
});

test('a committed save with weights alone may be an export, and is not moved unasked', async () => {
  await expectUntouched(without(runOf('verl'), /200\/actor\/(optim|extra)/));
});
