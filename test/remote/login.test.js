import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, test } from 'vitest';
import { splitAtUser } from '../../main/remote/user-home';
import { step } from '../support/fixtures.js';
import { folder, scratch } from '../support/folders.js';
import { account, sshWith } from '../support/hosts/ssh.js';
import { cli, serve, start } from '../support/processes.js';

const RUN = { 'step_100.pt': step(100) };

function sharingConfig() {
  const socket = path.join(scratch(), 'master');
  return { socket, ssh: sshWith((text) => `${text}\n  ControlMaster auto\n  ControlPath ${socket}\n`) };
}

test("our ssh does not become the master that the user's other sessions would depend on", async (context) => {
  const { ssh, socket } = sharingConfig();
  const { flags } = account(context, { ssh });
  const { url } = await serve(flags, { env: { XDG_CONFIG_HOME: scratch() } });
  const body = JSON.stringify({ path: `cluster:${folder(RUN)}` });
  const post = (method, text) =>
    fetch(`${url}api/${method}`, { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: text });
  await post('open', body);
  expect([(await (await post('space', '{}')).json()).ok, fs.existsSync(socket)]).toEqual([true, false]);
});

test('a master that the user has is used, and outlives the command', async (context) => {
  const { ssh, socket } = sharingConfig();
  // No new connection could be made to that port.
  const { flags } = account(context, { ssh: `${ssh} -o Port=1` });
  const [program, ...args] = ssh.split(' ');
  start(program, [...args, '-N', 'cluster']);
  await expect.poll(() => fs.existsSync(socket)).toBe(true);
  expect((await cli(['latest', `cluster:${folder(RUN)}`, ...flags])).status).toBe(0);
  expect(spawnSync(program, [...args, '-O', 'check', 'cluster']).status).toBe(0);
});

test("~user/ is that user's home on the host, and a name that is no user's is a folder", async (context) => {
  const { flags, home } = account(context);
  const { username } = os.userInfo();
  const theirs = execFileSync('getent', ['passwd', username], { encoding: 'utf8' }).split(':')[5];
  const from = (file) => `~${username}/${path.relative(theirs, file)}`;
  const root = folder(RUN);
  const found = await cli(['latest', `cluster:${from(root)}`, '--remote-node', from(process.execPath), ...flags]);
  expect(found.stdout, found.stderr).toBe(`${root}/step_100.pt\n`);

  folder({ '~nobody-here/step_100.pt': step(100) }, home);
  expect((await cli(['latest', 'cluster:~nobody-here', ...flags])).stdout).toBe(`${home}/~nobody-here/step_100.pt\n`);
});

test.each(['~', '~/a', '~0/a', '~-/a', '~+', '~a b/c', '~$(id)/a', '~a;id', '~a\nb', 'a/~b'])(
  '%j names no user, so no shell is given it',
  (text) => expect(splitAtUser(text)).toBeUndefined(),
);
