import path from 'node:path';
import { describe, test } from 'vitest';
import { folder, scratch } from '../support/folders.js';
import { asUser, needRoot, OWNER } from '../support/hosts/users.js';
import { CRASHES } from '../support/inputs/crashes.js';
import { expectEveryErrorRecovers, expectEveryStopRecovers } from '../support/interruption.js';
import { sshfsMount } from '../support/mounts/mounts.js';

/** A fix's recovery is an undo, so these two take both commands through both roles. */
const SEQUENCES = [
  ['fix', 'undo'],
  ['undo', 'fix'],
];

/** Each folder has a new name, so that the mount has nothing cached of it. */
function overSshfs(context) {
  const backing = scratch();
  const root = sshfsMount(context, backing);
  let count = 0;
  return (files) => {
    const name = `run-${++count}`;
    return [path.join(root, name), folder(files, path.join(backing, name))];
  };
}

describe.each(Object.entries(CRASHES))('%s', (_, files) => {
  test.for(SEQUENCES)('on sshfs, %s stopped at each operation is put right by the next %s', ([first, next], context) =>
    expectEveryStopRecovers(files, first, next, overSshfs(context)),
  );

  test('on sshfs, an I/O error at any one operation loses nothing, and no refusal hides a change', (context) =>
    expectEveryErrorRecovers(files, overSshfs(context)));

  test.for(SEQUENCES)(
    'as an ordinary user, %s stopped at each operation is put right by the next %s',
    async ([first, next], context) => {
      needRoot(context);
      // Read while the project's files are still open to us.
      const laidOut = files();
      await asUser({ ...OWNER, umask: 0o077 }, () => expectEveryStopRecovers(() => laidOut, first, next));
    },
  );
});
