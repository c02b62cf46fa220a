import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { openPage, textOf } from '../support/browser.js';
import { fixture, PROJECT } from '../support/fixtures.js';
import { contentsOf, folder, has } from '../support/folders.js';
import { account } from '../support/hosts/ssh.js';
import { fillDisk, smallDisk } from '../support/mounts/mounts.js';
import { cli } from '../support/processes.js';

const STATE = fixture('stepless.pt');
const run = (name, count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`${name}/step_${100 * (index + 1)}.pt`, STATE]));

async function openSpace(context, ...args) {
  const page = await openPage(context, args);
  await page.settled();
  await page.button('Space').click();
  return Object.assign(page, {
    runs: page.getByRole('rowgroup').getByRole('row'),
    panel: page.region(/^Prune/),
    liveButtons: () => page.getByRole('button', { name: /^Move .* the trash$/, disabled: false }).count(),
  });
}

test.for([
  ['renamed', (root) => fs.renameSync(path.join(root, 'a'), path.join(root, 'c'))],
  ['removed, and one other is left', (root) => fs.rmSync(path.join(root, 'a'), { recursive: true })],
])('no other run takes the place of a chosen one that is %s', async ([, takeAway], context) => {
  const root = folder({ ...run('a', 4), ...run('b', 3) });
  const page = await openSpace(context, root);
  await page.runs.first().click();
  await page.getByLabel('Keep the last').fill('1');
  await page.button('Move 3 saves to the trash').waitFor();
  takeAway(root);
  await textOf(page.getByRole('rowgroup')).not.toMatch(/^a$/m);
  await textOf(page.panel).toMatch(/^Prune a\n.*no longer here/s);
  expect(await page.liveButtons()).toBe(0);
  await page.runs.last().click();
  await page.button('Move 2 saves to the trash').waitFor();
});

test('the only run stays the chosen one when another appears, until the user widens the choice', async (context) => {
  const root = folder(run('a', 4));
  const page = await openSpace(context, root);
  await page.getByLabel('Keep the last').fill('1');
  await page.button('Move 3 saves to the trash').waitFor();
  fs.renameSync(path.join(folder(run('b', 3)), 'b'), path.join(root, 'b'));
  await expect.poll(() => page.runs.count()).toBe(2);
  await textOf(page.panel).toMatch(/^Prune a\n/);
  await page.runs.first().click();
  await textOf(page.panel).toMatch(/^Prune every run\n/);
});

test('a rule takes a number as it is printed, and says what is wrong with any other', async (context) => {
  const page = await openSpace(context, folder(run('a', 12)));
  for (const bad of ['0', '1,5', '0,001', '-1']) {
    await page.getByLabel('One every').fill(bad);
    await textOf(page.panel.locator('[aria-live]')).toBe('Give a whole number from 1 up.');
    expect(await page.liveButtons()).toBe(0);
  }
  await page.getByLabel('One every').fill('1,000');
  await textOf(page.getByRole('listitem').filter({ hasText: 'step_1000' })).toMatch(/Stays.*multiple of 1,000/s);
});

test.for([
  ['a run', false],
  ['a sealed run', true],
])('on a full disk, pruning %s says why it cannot, and offers to delete', async ([, isSealed], context) => {
  const root = folder(run('a', 3), smallDisk(context, 512));
  if (isSealed) await cli(['seal', root]);
  fillDisk(root);
  const page = await openSpace(context, root);
  await page.getByLabel('Keep the last').fill('1');
  await page.button('Move 2 saves to the trash').click();
  await textOf(page.getByRole('dialog')).toMatch(/no room for the trash.*disk is full/s);
  expect(await page.locator('body').innerText()).not.toContain('Unexpected');
  await page.getByRole('button', { name: /^Delete .* for good$/ }).click();
  await textOf(page.getByRole('status')).toContain('Pruned 2 saves in a.');
  expect(await page.locator('body').innerText()).not.toContain('Unexpected');
  expect([has(root, 'a/step_200.pt'), has(root, 'a/step_300.pt')]).toEqual([false, true]);
});

test('with room for the journal but not for the sums, pruning says nothing of an unexpected error', async (context) => {
  const root = folder(run('a', 3), smallDisk(context, 512));
  await cli(['seal', root]);
  const lastPage = path.join(folder({ 'page.log': 'x' }, root), 'page.log');
  fillDisk(root);
  fs.rmSync(lastPage);
  const page = await openSpace(context, root);
  await page.getByLabel('Keep the last').fill('1');
  await page.button('Move 2 saves to the trash').click();
  await textOf(page.getByRole('status')).toContain('disk is full');
  expect(await page.getByRole('status').innerText()).not.toContain('Unexpected');
});

test('the overview says when the disk is full', async (context) => {
  const root = folder({ ...run('a', 2), ...run('b', 2) }, smallDisk(context, 512));
  const page = await openPage(context, [root]);
  await page.settled();
  expect(await page.getByRole('main').innerText()).not.toContain('full');
  fillDisk(root);
  await page.button('Check again').click();
  await textOf(page.getByRole('main')).toContain('The disk is full');
});

test('a run behind a link is marked, counted apart, and left alone with the reason', async (context) => {
  const elsewhere = folder(run('far', 5));
  const root = folder({ ...run('a', 2), far: { link: path.join(elsewhere, 'far') } });
  const kilobytes = (count) => ((count * fs.statSync(path.join(root, 'a/step_100.pt')).blocks * 512) / 1000).toFixed(1);
  const page = await openSpace(context, root);
  await textOf(page.getByRole('main')).toContain(`take ${kilobytes(2)} kB. Another ${kilobytes(5)} kB lies behind`);
  await textOf(page.runs.filter({ hasText: 'behind a link' })).toMatch(/^far\n/);
  await page.getByLabel('Keep the last').fill('1');
  await textOf(page.panel).toMatch(/1 of 2 saves would go.*far lies behind a link/s);
  await page.runs.filter({ hasText: 'behind a link' }).click();
  await textOf(page.panel).toContain(`To prune it, open ${elsewhere}/far.`);
  expect([await page.panel.innerText(), await page.liveButtons()]).toEqual([
    expect.not.stringMatching(/keep every/),
    0,
  ]);
});

async function pruneOverSsh(context, files, count) {
  const slowChanges = pathToFileURL(path.join(PROJECT, 'test/support/mounts/slow-changes.js'));
  const host = account(context, { profile: `export NODE_OPTIONS=--import=${slowChanges}` });
  const root = folder(files);
  const page = await openSpace(context, `cluster:${root}`, ...host.flags);
  await page.getByLabel('Keep the last').fill('1');
  await page.button(`Move ${count} saves to the trash`).waitFor();
  return { ...host, root, page, original: contentsOf(root) };
}

test('after ssh drops during a prune, the window says how many saves were moved, with Undo', async (context) => {
  const files = Object.assign(...[...'abcdefghijkl'].map((name) => run(name, 3)));
  const { root, page, original, setDown, dropConnection } = await pruneOverSsh(context, files, 24);
  const countMoved = () => Object.keys(files).filter((name) => !has(root, name)).length;
  setDown(true);
  await page.button('Move 24 saves to the trash').click();
  await expect.poll(countMoved, { interval: 5 }).toBeGreaterThan(2);
  dropConnection();
  await textOf(page.getByRole('status')).toContain('Some saves may have gone');
  setDown(false);
  await page.button('Undo').waitFor();
  expect(countMoved()).toBeLessThan(24);
  await textOf(page.getByRole('status')).toContain(`${countMoved()} of 24 saves went to the trash`);
  await page.button('Undo').click();
  await textOf(page.getByRole('status')).toMatch(/^Undid/);
  expect(contentsOf(root)).toEqual(original);
});

test('a prune that never reached the host says so once the connection is back', async (context) => {
  const { root, page, original, setDown, dropConnection } = await pruneOverSsh(context, run('a', 3), 2);
  setDown(true);
  dropConnection();
  await page.getByRole('alert').waitFor();
  await page.button('Move 2 saves to the trash').click();
  await textOf(page.getByRole('status')).toMatch(/connection/);
  setDown(false);
  await textOf(page.getByRole('status')).toContain('No save was pruned.');
  expect([await page.button('Undo').count(), contentsOf(root)]).toEqual([0, original]);
});

test('a prune whose answer the browser loses is still told of, and can be undone', async (context) => {
  const root = folder(run('a', 4));
  const [page, original] = [await openSpace(context, root), contentsOf(root)];
  await page.route('**/api/prune', (route) => route.fetch().then(() => route.abort()));
  await page.getByLabel('Keep the last').fill('1');
  await page.button('Move 3 saves to the trash').click();
  await textOf(page.getByRole('status')).toContain('3 of 3 saves went to the trash');
  await page.button('Undo').click();
  await expect.poll(() => contentsOf(root)).toEqual(original);
});
