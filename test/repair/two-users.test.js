import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { fix, open, refusalsOf, scanned, undo } from '../support/engine.js';
import { contentsOf, TRASH } from '../support/folders.js';
import { asUser, COLLEAGUE, needRoot, OWNER, sharedFolder, STRANGER } from '../support/hosts/users.js';
import { CRASHES } from '../support/inputs/crashes.js';

const files = () => ({ ...CRASHES.replace(), 'latest_checkpoint.txt': 'step_9' });
const batchFolderOf = (root) => path.join(root, TRASH, fs.readdirSync(path.join(root, TRASH))[0]);
const openForWriting = (root) =>
  ['last.pt', 'latest_checkpoint.txt'].map((name) => fs.closeSync(fs.openSync(path.join(root, name), 'r+')));

beforeEach(needRoot);

test.for([
  ['a colleague', { ...COLLEAGUE, umask: 0o022 }, {}],
  ['a colleague with umask 077', { ...COLLEAGUE, umask: 0o077 }, {}],
  ['a colleague, with no setgid bit', { ...COLLEAGUE, umask: 0o077 }, { folders: '770', modes: '640' }],
  ['a stranger, in a folder that anyone may write', { ...STRANGER, umask: 0o077 }, { folders: '777' }],
])("after a fix by %s, the owner's job can write and the owner can undo", async ([, user, modes]) => {
  const root = sharedFolder(files(), modes);
  const original = contentsOf(root);
  const result = await asUser(user, () => fix(root));
  expect(result.outcomes.map(({ fix, refusal }) => refusal ?? fix.kind)).toEqual(['replace', 'repoint']);
  await asUser(OWNER, async () => {
    openForWriting(root);
    expect((await undo(root)).refusal).toBeUndefined();
  });
  expect(contentsOf(root, { trash: true })).toEqual(original);
});

test("the owner's own fix opens no file to the group", async () => {
  const root = sharedFolder(files(), { modes: '600' });
  await asUser({ ...OWNER, umask: 0 }, () => fix(root));
  expect(['last.pt', 'latest_checkpoint.txt'].map((name) => fs.statSync(path.join(root, name)).mode & 0o777)).toEqual([
    0o600, 0o600,
  ]);
});

test('where the owner could not write the new file, the fix is refused', async () => {
  const root = sharedFolder(CRASHES.replace());
  fs.chownSync(path.join(root, 'last.pt'), OWNER.uid, STRANGER.gid);
  const original = contentsOf(root);
  expect(refusalsOf(await asUser(COLLEAGUE, () => fix(root)))).toEqual([expect.stringContaining('Ask the owner')]);
  expect(contentsOf(root, { trash: true })).toEqual(original);
});

test.for([
  [
    'a colleague of another primary group',
    ['--reuid', COLLEAGUE.uid, '--regid', STRANGER.gid, '--groups', COLLEAGUE.gid],
    '775',
  ],
  ['root', [], '755'],
])(
  "after %s runs the shell script, the owner's job can write and the owner can reach the trash",
  async ([, user, folders]) => {
    const root = sharedFolder(files(), { folders });
    const input = `umask 077\n${await (await scanned(root)).script({})}`;
    execFileSync('setpriv', [...user.map(String), 'sh'], { input, cwd: '/' });
    await asUser(OWNER, () => {
      openForWriting(root);
      expect(fs.readdirSync(batchFolderOf(root))).toHaveLength(2);
    });
  },
);

test.for([
  ['its journal', (trashBatch) => fs.chmodSync(path.join(trashBatch, 'journal.json'), 0o600)],
  ['its trashBatch', (trashBatch) => fs.chmodSync(trashBatch, 0o700)],
  ['the whole trash', (trashBatch) => fs.chmodSync(path.dirname(trashBatch), 0o700)],
])('purge keeps an entry, and lists it, when %s cannot be read', async ([, close]) => {
  const root = sharedFolder(CRASHES.restore());
  await asUser(COLLEAGUE, () => fix(root));
  close(batchFolderOf(root));
  const before = contentsOf(root, { trash: true });
  await asUser(OWNER, async () => {
    const kept = [{ kept: expect.stringContaining('permission denied') }];
    expect(await (await open(root)).listTrash()).toMatchObject(kept);
    expect(await (await open(root)).purge({})).toMatchObject({ purged: [], left: kept });
    expect((await undo(root)).refusal).toContain('permission denied');
  });
  expect(contentsOf(root, { trash: true })).toEqual(before);
});

test('a colleague who may not empty a folder destroys none of it, says so, and leaves the fix undoable', async () => {
  const root = sharedFolder(CRASHES['set aside a folder'](), { folders: '2755' });
  fs.chmodSync(root, 0o2775);
  const original = contentsOf(root);
  const session = await scanned(root);
  const { outcomes } = await asUser(COLLEAGUE, () => session.fix({ selection: {}, forGood: true }));
  expect(outcomes.find(({ fix }) => fix.kind === 'set-aside')).toEqual({
    fix: expect.anything(),
    refusal: expect.stringContaining('denied'),
  });
  expect(Object.keys(contentsOf(root))).toEqual(Object.keys(original));

  await asUser(OWNER, () => fix(root));
  expect((await asUser(COLLEAGUE, async () => (await open(root)).purge({}))).purged).toEqual([]);
  await asUser(OWNER, () => undo(root));
  expect(contentsOf(root, { trash: true })).toEqual(original);
});
