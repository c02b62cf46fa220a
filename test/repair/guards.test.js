import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, test } from 'vitest';
import { fix, open, refusalsOf, scan, scanned, undo } from '../support/engine.js';
import { cut, step } from '../support/fixtures.js';
import { contentsOf, date, folder, has, hashOf, read, TRASH } from '../support/folders.js';
import { CRASHES } from '../support/inputs/crashes.js';
import { systemError, whileIntercepting } from '../support/intercept.js';
import { cli } from '../support/processes.js';

const RESTORED = { 'model.pt': hashOf(step(100)) };

test('a fix that was proposed before a job saved again is refused', async () => {
  const root = folder(CRASHES.restore());
  const session = await scanned(root);
  const { fixes } = await session.report();
  fs.writeFileSync(path.join(root, 'model.pt'), step(300));
  expect(refusalsOf(await session.applyFixes({ ids: [fixes[0].id] }))).toEqual([
    expect.stringContaining('has changed'),
  ]);
  expect(read(root, 'model.pt')).toEqual(step(300));
});

test.each([
  ['the journal is written', (name, [file]) => name === 'create' && file.includes('journal'), /changed since/],
  ['the backup takes its name', (name, [file]) => name === 'link' && file.endsWith('.bak'), /already has that name/],
])("a job's save just before %s is never overwritten", async (_, isMoment, refusal) => {
  const root = folder(CRASHES.restore());
  let saved = false;
  const around = (name, args, proceed) => {
    if (!saved && (saved = isMoment(name, args))) fs.writeFileSync(path.join(root, 'model.pt'), step(300));
    return proceed();
  };
  expect(refusalsOf(await whileIntercepting(around, () => fix(root)))).toEqual([expect.stringMatching(refusal)]);
  expect(contentsOf(root)).toEqual({ 'model.pt': hashOf(step(300)), 'model.pt.bak': hashOf(step(100)) });
});

test('undo refuses to displace what was written since, and names it', async () => {
  const root = folder(CRASHES.restore());
  await fix(root);
  fs.writeFileSync(path.join(root, 'model.pt'), step(300));
  const before = contentsOf(root, { trash: true });
  expect(await cli(['undo', root])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('model.pt has been written'),
  });
  expect(contentsOf(root, { trash: true })).toEqual(before);
});

test.each([
  [
    'repeats a request that had worked',
    (name, proceed) => proceed().then(() => Promise.reject(systemError(name === 'link' ? 'EEXIST' : 'ENOENT'))),
  ],
  ['has no hard links', (name, proceed) => (name === 'link' ? Promise.reject(systemError('EPERM')) : proceed())],
])('a fix and its undo work on a mount that %s', async (_, behave) => {
  const root = folder(CRASHES.restore());
  const original = contentsOf(root);
  const around = (name, _args, proceed) => (['link', 'rename'].includes(name) ? behave(name, proceed) : proceed());
  expect(refusalsOf(await whileIntercepting(around, () => fix(root)))).toEqual([]);
  expect(contentsOf(root)).toEqual(RESTORED);
  await whileIntercepting(around, () => undo(root));
  expect(contentsOf(root, { trash: true })).toEqual(original);
});

test('of two fixes at once, the change is made once and one undo takes it back', async () => {
  for (let round = 0; round < 4; round++) {
    const root = folder(CRASHES.restore());
    const original = contentsOf(root);
    const results = await Promise.all([cli(['fix', root, '--yes']), cli(['fix', root, '--yes'])]);
    expect(results.filter(({ stdout }) => /^Done/m.test(stdout))).toHaveLength(1);
    expect(results.map(({ status }) => status)).not.toContain(2);
    expect(contentsOf(root)).toEqual(RESTORED);
    await undo(root);
    expect(contentsOf(root, { trash: true })).toEqual(original);
  }
});

test("another host's lock is obeyed and named while it is fresh, and replaced once it is not", async () => {
  const lock = `${TRASH}/lock.other@node7.4242`;
  const root = folder({ ...CRASHES.restore(), [lock]: '' });
  date(path.join(root, lock), 5);
  expect(refusalsOf(await fix(root))).toEqual([expect.stringContaining('other on node7 (process 4242)')]);
  date(path.join(root, lock), 3600);
  expect(refusalsOf(await fix(root))).toEqual([]);
});

test('a live holder on this host is obeyed, however old its lock', async () => {
  const root = folder({ ...CRASHES.restore(), [`${TRASH}/lock.other@${os.hostname()}.${process.ppid}`]: '' });
  expect(refusalsOf(await fix(root))).toEqual([expect.stringContaining(`process ${process.ppid}`)]);
});

test("the trash has the run's mode, and a copy has its original's", async () => {
  const root = folder(CRASHES.replace());
  fs.chmodSync(root, 0o2770);
  fs.chmodSync(path.join(root, 'step_200.pt'), 0o640);
  await fix(root);
  const statOf = (name) => fs.statSync(path.join(root, name));
  const [trashBatch] = fs.readdirSync(path.join(root, TRASH));
  expect([TRASH, `${TRASH}/${trashBatch}`, 'last.pt'].map((name) => statOf(name).mode & 0o7777)).toEqual([
    0o2770, 0o2770, 0o640,
  ]);
  expect(statOf('last.pt').nlink).toBe(1);
});

test.each([
  ['EROFS', /read-only/],
  ['EACCES', /may not change this folder/],
  ['EDQUOT', /quota is used up/],
])('storage that answers %s gets a refusal that says so', async (code, refusal) => {
  const root = folder(CRASHES.restore());
  const result = await whileIntercepting(
    () => Promise.reject(systemError(code)),
    () => fix(root),
  );
  expect(refusalsOf(result)).toEqual([expect.stringMatching(refusal)]);
});

test('--read-only queues every change off', async () => {
  const root = folder(CRASHES.delete());
  await fix(root);
  const before = contentsOf(folder(CRASHES.restore(), root), { trash: true });
  for (const command of [['fix', '--yes'], ['undo'], ['purge', '--yes']]) {
    expect(await cli([...command, root, '--read-only'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('--read-only'),
    });
  }
  expect(contentsOf(root, { trash: true })).toEqual(before);
});

test('a journal that leads out of the folder, or is from a later release, is not followed', async () => {
  for (const [change, refusal] of [
    [(text) => text.replace('"from": "model.pt"', '"from": "../escaped.pt"'), /damaged/],
    [(text) => text.replace('"version": 1', '"version": 2'), /later release/],
  ]) {
    const root = folder(CRASHES.restore());
    await fix(root);
    const journal = path.join(root, TRASH, fs.readdirSync(path.join(root, TRASH))[0], 'journal.json');
    fs.writeFileSync(journal, change(fs.readFileSync(journal, 'utf8')));
    expect((await undo(root)).refusal).toMatch(refusal);
    expect(contentsOf(root)).toEqual(RESTORED);
  }
});

test('one item is put back, unless its name is taken; purge destroys the rest', async () => {
  const root = folder({ ...CRASHES.restore(), 'model.pt.tmp.9': cut(step(300)) });
  await fix(root);
  const session = await open(root);
  const items = await session.listTrash();
  const idOf = (from) => ({ id: items.find((item) => item.from === from).id });
  await expect(session.putBack(idOf('model.pt'))).rejects.toThrow('is taken');
  await session.putBack(idOf('model.pt.tmp.9'));
  expect(await session.emptyTrash({})).toMatchObject([{ from: 'model.pt', bytes: cut(step(200)).length }]);
  expect(contentsOf(root, { trash: true })).toEqual({ ...RESTORED, 'model.pt.tmp.9': hashOf(cut(step(300))) });
});

test.each(Object.entries(CRASHES))('%s ends the same with no trash, and as a shell script', async (_, files) => {
  const [usual, forGood, byHand] = [folder(files()), folder(files()), folder(files())];
  await fix(usual);
  await fix(forGood, { forGood: true });
  execFileSync('bash', { input: await (await scanned(byHand)).script({}) });
  expect(contentsOf(forGood, { trash: true })).toEqual(contentsOf(usual));
  expect(contentsOf(byHand)).toEqual(contentsOf(usual));
});

test.each(['new\nline', '\x1b[2Jescape', '-rf', "it's $(true) `x` \\", 'é'.repeat(120)])(
  'a file named %j is restored, by the engine and by its script',
  async (stem) => {
    const files = { [`${stem}.pt`]: cut(step(200)), [`${stem}.pt.bak`]: step(100) };
    const [root, byHand] = [folder(files), folder(files)];
    expect((await cli(['fix', root, '--yes'])).stdout).not.toContain('\x1b');
    execFileSync('bash', { input: (await cli(['fix', byHand, '--shell'])).stdout });
    for (const one of [root, byHand]) expect(contentsOf(one)).toEqual({ [`${stem}.pt`]: hashOf(step(100)) });
  },
);

test('pipes, devices, link loops and names that are not UTF-8 neither block nor get moved', async () => {
  const root = folder({
    'step_100.pt': step(100),
    'step_100.pt.tmp': '',
    loop: { link: '.' },
    'other/a.pt': { link: 'a.pt' },
    'other/zero.pt': { link: '/dev/zero' },
  });
  execFileSync('mkfifo', [path.join(root, 'step_50.pt'), path.join(root, 'pipe')]);
  fs.writeFileSync(Buffer.concat([Buffer.from(`${root}/other/`), Buffer.from([0xff]), Buffer.from('.pt')]), step(100));
  expect((await scan(root)).problems).toMatchObject({
    'step_50.pt': 'unreadable',
    'other/a.pt': 'corrupt',
    'other/\ufffd.pt': 'unreadable',
  });
  expect((await fix(root)).outcomes).toMatchObject([{ fix: { items: ['step_100.pt.tmp'] } }]);
  expect([has(root, 'step_50.pt'), fs.readdirSync(path.join(root, 'other')).length]).toEqual([true, 3]);
});
