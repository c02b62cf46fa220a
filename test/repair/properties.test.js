import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fix, scan, undo } from '../support/engine.js';
import { cut, fixture, flip, step } from '../support/fixtures.js';
import { contentsOf, folder } from '../support/folders.js';

const STEMS = ['step_100', 'step_200', 'step_300', 'last', 'best', 'model', 'optimizer', 'G_200'];
const name = fc.tuple(fc.constantFrom(...STEMS), fc.constantFrom('', '', '', '.bak', '.tmp', '.tmp.41'));
const STATES = {
  whole: step,
  cut: (number) => cut(step(number)),
  empty: () => '',
  flipped: (number) => flip(step(number)),
  weights: () => fixture('weights.pt'),
};
const file = fc.tuple(name, fc.constantFrom('whole', 'whole', ...Object.keys(STATES)), fc.constantFrom(100, 200, 300));
const pointer = fc.constantFrom(null, null, '', 'step_100.pt', 'step_300.pt\n', 'gone.pt');

test('on any crashed folder a fix leaves it resumable, a second does nothing, and undo is the inverse', async () => {
  let mended = 0;
  const property = fc.asyncProperty(fc.array(file, { minLength: 1, maxLength: 7 }), pointer, async (files, text) => {
    const entries = files.map(([[stem, ending], state, number]) => [
      `${stem}.pt${ending}`,
      STATES[state](Number(/\d+/.exec(stem)?.[0] ?? number)),
    ]);
    const root = folder({ ...Object.fromEntries(entries), 'latest_checkpoint.txt': text });
    const original = contentsOf(root);
    const made = new Map(entries.map(([name], index) => [name, files[index][1]]));
    const hasWholeStep = ['step_100.pt', 'step_200.pt', 'step_300.pt'].some((name) => made.get(name) === 'whole');

    if ((await fix(root, { deep: true })).batch) mended++;
    const after = contentsOf(root, { trash: true });
    if (hasWholeStep) expect((await scan(root, { deep: true })).run.resume).not.toBeNull();
    // A whole file under its own name is never what a fix takes away.
    for (const [name, state] of made)
      if (state === 'whole' && /^(step_\d+|last|best)\.pt$/.test(name))
        expect(contentsOf(root)[name]).toBe(original[name]);
    expect((await fix(root, { deep: true })).outcomes).toEqual([]);
    expect(contentsOf(root, { trash: true })).toEqual(after);

    await undo(root);
    expect(contentsOf(root, { trash: true })).toEqual(original);
  });
  await fc.assert(property, { seed: 3, numRuns: Number(process.env.PROPERTY_RUNS ?? 150) });
  expect(mended).toBeGreaterThan(30);
});
