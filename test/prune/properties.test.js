import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { prune, refusalsOf, scan, undo } from '../support/engine.js';
import { cut, fixture, flip } from '../support/fixtures.js';
import { contentsOf, folder, has } from '../support/folders.js';
import { layOut, projects } from '../support/inputs/made-up-projects.js';
import { withSums } from '../support/inputs/sums.js';

const STATE = fixture('stepless.pt');
const maybe = (values) => fc.option(fc.constantFrom(...values), { nil: undefined, freq: 2 });
/** These two rules keep every save that has no loss, or is as old as the newest. */
const rarely = (values) => fc.constantFrom(...values, ...Array(6).fill(undefined));
const policy = fc
  .record({
    keepLast: maybe([1, 1, 2, 3]),
    keepEvery: maybe([2, 250, 1000]),
    keepBest: rarely([1, 2]),
    keepWithin: rarely([1800, 5400]),
  })
  .filter((rules) => Object.values(rules).some(Boolean));
const options = { seed: 18, numRuns: Number(process.env.PROPERTY_RUNS ?? 80) };

test('after any policy on any project, each series has its newest save, none is partly there, and undo is the identity', async () => {
  let pruned = 0;
  const property = fc.asyncProperty(projects, policy, async (project, rules) => {
    const { root, runs } = layOut(project);
    const original = contentsOf(root);
    const result = await prune(root, rules);
    expect(refusalsOf(result)).toEqual([]);
    pruned += Number(result.outcomes.length > 0);

    const mayGo = [];
    for (const run of runs) {
      for (const saves of run.series) {
        const present = saves.map(({ files }) => [...new Set(files.map(([name]) => has(root, `${run.path}/${name}`)))]);
        expect(present.every((own) => own.length === 1)).toBe(true);
        for (const own of present.slice(-(rules.keepLast ?? 1))) expect(own).toEqual([true]);
        mayGo.push(...saves.flatMap(({ files }) => files.map(([name]) => `${run.path}/${name.split('/')[0]}`)));
      }
    }
    const gone = Object.keys(original).filter((name) => !has(root, name));
    expect(gone.filter((name) => !mayGo.some((top) => `${name}/`.startsWith(`${top}/`)))).toEqual([]);
    expect((await scan(root)).problems).toEqual({});
    await undo(root);
    expect(contentsOf(root, { trash: true })).toEqual(original);
  });
  await fc.assert(property, options);
  expect(pruned).toBeGreaterThan(15);
});

test('among damaged saves, the newest whole one and whatever a pointer names still load', async () => {
  const state = fc.constantFrom(STATE, STATE, STATE, cut(STATE), flip(STATE));
  const index = fc.nat(5);
  let pruned = 0;
  const property = fc.asyncProperty(
    fc.array(state, { minLength: 6, maxLength: 8 }),
    index,
    index,
    policy,
    async (states, named, linked, rules) => {
      const nameOf = (at) => `step_${100 * (at + 1)}.pt`;
      const root = folder({
        ...withSums(Object.fromEntries(states.map((bytes, at) => [nameOf(at), bytes]))),
        'latest_checkpoint.txt': nameOf(named),
        'best.pt': { link: nameOf(linked) },
      });
      const original = contentsOf(root);
      pruned += Number((await prune(root, rules)).outcomes.length > 0);
      const whole = states.flatMap((bytes, at) => (bytes === STATE ? at : []));
      for (const at of [named, linked, ...whole.slice(-(rules.keepLast ?? 1))])
        expect(fs.readFileSync(path.join(root, nameOf(at))).equals(states[at])).toBe(true);
      await undo(root);
      expect(contentsOf(root, { trash: true })).toEqual(original);
    },
  );
  await fc.assert(property, options);
  expect(pruned).toBeGreaterThan(15);
});
