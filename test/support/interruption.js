import { expect } from 'vitest';
import { fix, refusalsOf, scan, undo } from './engine.js';
import { contentsOf, folder } from './folders.js';
import { systemError, whileIntercepting } from './intercept.js';

/** What is stopped, and what is run next. `fix` stands for the `change` that a test gives, if it gives one. */
export const SEQUENCES = [
  ['fix', 'fix'],
  ['fix', 'undo'],
  ['undo', 'fix'],
  ['undo', 'undo'],
];

/** From the Nth change on, none reaches the disk, as if the process had died. Returns whether it got that far. */
export async function interrupt(at, work) {
  let count = 0;
  const death = new Error('killed');
  const around = (_name, _args, proceed) => (++count >= at ? Promise.reject(death) : proceed());
  await whileIntercepting(around, work).catch((error) => expect(error).toBe(death));
  return count >= at;
}

/** The next run, whichever it is, must end as if nothing had happened. `backing` is the folder behind a mount. */
export async function expectRecovery(root, next, original, mended, backing = root, change = fix) {
  // The lines that a prune takes out of the sums are in its journal.
  const files = Object.entries(original).flatMap(([name, content]) => (name.endsWith('SHA256SUMS') ? [] : content));
  expect(Object.values(contentsOf(backing, { trash: true }))).toEqual(expect.arrayContaining(files));
  if (next === 'fix') {
    expect(refusalsOf(await change(root))).toEqual([]);
    expect(contentsOf(backing)).toEqual(mended);
  }
  expect((await undo(root)).refusal).toBeUndefined();
  expect(contentsOf(backing, { trash: true })).toEqual(original);
}

/** Lays out files, and returns the path by which the engine reaches them and the folder behind that path. */
const onLocalDisk = (files) => Array(2).fill(folder(files));

async function beforeAndAfter(files, change) {
  const root = folder(files());
  const original = contentsOf(root);
  await change(root);
  expect((await scan(root)).problems).toEqual({});
  return [original, contentsOf(root)];
}

export async function expectEveryStopRecovers(files, first, next, layOut = onLocalDisk, change = fix) {
  const [original, mended] = await beforeAndAfter(files, change);
  for (let at = 1; ; at++) {
    const [root, backing] = layOut(files());
    if (first === 'undo') await change(root);
    if (!(await interrupt(at, () => ({ fix: change, undo })[first](root)))) return expect(at).toBeGreaterThan(5);
    await expectRecovery(root, next, original, mended, backing, change);
  }
}

export async function expectEveryErrorRecovers(files, layOut = onLocalDisk, change = fix) {
  const [original, mended] = await beforeAndAfter(files, change);
  for (let at = 1, count = 1; count >= at; at++) {
    const [root, backing] = layOut(files());
    count = 0;
    const around = (_name, _args, proceed) => (++count === at ? Promise.reject(systemError('EIO')) : proceed());
    const { outcomes } = await whileIntercepting(around, () => change(root));
    if (outcomes.every(({ refusal, unfinished }) => refusal && !unfinished))
      expect(contentsOf(backing)).toEqual(original);
    await expectRecovery(root, 'fix', original, mended, backing, change);
  }
}
