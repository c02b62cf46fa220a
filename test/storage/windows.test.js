/** What the storage code does for Windows, as far as another system can show it. */
import path from 'node:path';
import { expect, test } from 'vitest';
import { beforeRenames, stage } from '../../app/repair/staging';
import { Changes } from '../../app/storage/changes';
import { Disk } from '../../app/storage/disk';
import { asStorageError, isMountDown } from '../../app/storage/errors';
import { openDirectly } from '../../app/storage/io/open-file';
import { fix, refusalsOf } from '../support/engine.js';
import { step } from '../support/fixtures.js';
import { contentsOf, folder } from '../support/folders.js';
import { CRASHES } from '../support/inputs/crashes.js';
import { systemError, whileIntercepting } from '../support/intercept.js';

const unnamed = (errno) => Object.assign(new Error('unknown error'), { code: 'UNKNOWN', errno, syscall: 'test' });

test.each([
  ['a folder', 'save', [], 'dir'],
  ['a link to a folder', 'alias', [], 'dir'],
  ['a file', 'model.pt', [], 'file'],
  ['a folder that is yet to get its name', 'new', [{ does: 'rename', name: 'save', to: 'new' }], 'dir'],
  ['a file that is yet to be made', 'new', [], 'file'],
])('a staged link to %s is given its type', async (_, target, earlier, type) => {
  const root = folder({ 'run/save/model.pt': 'x', 'run/model.pt': 'x', 'run/alias': { link: 'save' }, trash: {} });
  const changes = new Changes((await Disk.open(root, 30)).disk, { trustMount: false, beforeChange() {} });
  const link = beforeRenames({ does: 'link', to: 'latest', target }, earlier);
  const made = [];
  await whileIntercepting(
    (name, args, proceed) => (made.push([name, ...args]), proceed()),
    () => stage(changes, 'run', link, 'trash/staged', {}),
  );
  expect(made).toEqual([['symlink', target, path.join(root, 'trash/staged'), type]]);
});

test('without O_NOFOLLOW, a file is still opened directly and a link is not', () => {
  const root = folder({ 'model.pt': 'four', 'latest.pt': { link: 'model.pt' } });
  const [file, link] = ['model.pt', 'latest.pt'].map((name) => openDirectly(path.join(root, name), 0));
  file.close();
  expect([file.stats.size, link]).toEqual([4, undefined]);
});

const fixWhileMovesFail = (root, error) =>
  whileIntercepting(
    (name, [from], proceed) =>
      ['rename', 'link'].includes(name) && path.dirname(from) === root ? Promise.reject(error) : proceed(),
    () => fix(root),
  );

test.each([
  ['ECONNRESET', systemError('ECONNRESET')],
  ['UNKNOWN', unnamed(-4094)],
])('a move that fails with %s is taken as a share that has dropped', async (_, error) => {
  const { outcomes } = await fixWhileMovesFail(folder(CRASHES.restore()), error);
  expect(outcomes).toMatchObject([{ mountDown: true, refusal: expect.stringContaining('disconnected') }]);
});

test('an error of another system that Node cannot name is not', () => {
  const error = asStorageError(unnamed(-250));
  expect([isMountDown(error), error.message]).toEqual([false, 'the storage reported error 250']);
});

test('a fix of a file that is in use is refused with that cause, and changes nothing', async () => {
  const root = folder({ 'model.pt.bak': step(100) });
  const before = contentsOf(root);
  expect(refusalsOf(await fixWhileMovesFail(root, systemError('EBUSY')))).toEqual([
    expect.stringContaining('could not be moved: it is in use'),
  ]);
  expect(contentsOf(root)).toEqual(before);
});
