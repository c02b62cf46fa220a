import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { openPage, textOf } from '../support/browser.js';
import { cut, step } from '../support/fixtures.js';
import { date, folder, has, scratch } from '../support/folders.js';
import { account, sshWith } from '../support/hosts/ssh.js';
import { slowMount } from '../support/mounts/mounts.js';

const RUN = { 'step_100.pt': step(100), 'step_200.pt': cut(step(200)) };

async function typePath(page, text) {
  await page.keyboard.press('Control+o');
  await page.getByLabel('Path').fill(text);
  await page.keyboard.press('Enter');
}

test('the window watches, inspects and mends a folder on a host, over one connection', async (context) => {
  const { flags, logins } = account(context);
  const root = folder(RUN);
  const page = await openPage(context, flags, {}, { env: { XDG_CONFIG_HOME: scratch() } });
  await page.button('Open a folder…').waitFor();
  await typePath(page, ` cluster:${root}`);
  await page.settled();
  await textOf(page.getByRole('banner')).toContain(`cluster:${root}`);
  await page.row('step_200.pt').click();
  await page.region('Byte map').waitFor();
  await page.button('Copy path').click();
  expect(await page.clipboard()).toBe(`${root}/step_200.pt`);
  await page.button('Make resumable').click();
  await expect.poll(() => has(root, 'step_200.pt')).toBe(false);
  folder({ 'step_300.pt': step(300) }, root);
  await textOf(page.region('Verdict')).toContain('step_300.pt');
  await page.button('Space').click();
  await page.getByLabel('Keep the last').fill('1');
  await page.button('Move 1 save to the trash').waitFor();

  await page.keyboard.press('Control+o');
  await page
    .getByRole('dialog')
    .getByRole('button', { name: `cluster:${root}`, exact: true })
    .click();
  await page.settled();
  expect(logins()).toHaveLength(1);
});

test('when the connection drops, the window keeps its report, says so, and reconnects', async (context) => {
  const { flags, dropConnection, setDown } = account(context);
  const root = folder(RUN);
  const page = await openPage(context, [`cluster:${root}`, ...flags]);
  await page.settled();
  setDown(true);
  dropConnection();
  await textOf(page.getByRole('alert')).toMatch(/Connection refused.*last report/);
  await page.button('Make resumable').click();
  await textOf(page.getByRole('status')).toContain('no connection to cluster');
  expect(await page.rows()).toContain('step_200.pt');
  folder({ 'step_300.pt': step(300) }, root);
  setDown(false);
  await page.row('step_300.pt').waitFor();
  expect([await page.getByRole('alert').count(), await page.getByRole('status').innerText()]).toEqual([0, '']);
});

test("ssh's questions are asked in the window, and no answer is stored", async (context) => {
  const [own, config] = [scratch(), scratch()];
  const ssh = sshWith((text) => {
    fs.copyFileSync(/IdentityFile (.*)/.exec(text)[1], `${own}/key`);
    execFileSync('ssh-keygen', ['-q', '-p', '-N', 'open $esame', '-f', `${own}/key`]);
    return text
      .replace(/IdentityFile .*/, `IdentityFile ${own}/key`)
      .replace(/UserKnownHostsFile .*/, `UserKnownHostsFile ${own}/known`);
  });
  const { flags } = account(context, { ssh });
  const address = `cluster:${folder(RUN)}`;
  const temp = scratch();
  const page = await openPage(context, flags, {}, { env: { XDG_CONFIG_HOME: config, TMPDIR: temp } });
  const login = page.getByRole('dialog', { name: 'Log in to cluster' });
  await page.button('Open a folder…').waitFor();
  await typePath(page, address);
  await login.getByText('Cancel').click();
  await textOf(page.getByRole('alert')).toContain('cancelled');
  expect(has(own, 'known')).toBe(false);

  await page.button('Open').click();
  await login.getByLabel(/fingerprint is SHA256:/).fill('yes');
  await page.keyboard.press('Enter');
  expect(await login.getByLabel(/passphrase/).getAttribute('type')).toBe('password');
  expect(await login.getByRole('alert').count()).toBe(0);
  await login.getByLabel(/passphrase/).fill('open barley');
  await page.keyboard.press('Enter');
  await textOf(login.getByRole('alert')).toContain('not accepted');
  await login.getByLabel(/passphrase/).fill('open $esame');
  await page.keyboard.press('Enter');
  await page.settled();
  expect(fs.readdirSync(temp)).toEqual([]);
  expect(fs.readFileSync(path.join(config, 'ckpt-triage/settings.json'), 'utf8')).not.toContain('esame');
});

test('a server that was given a path logs in nowhere else', async (context) => {
  const { flags, logins } = account(context);
  const root = folder({ 'run/step_100.pt': step(100), 'other/step_100.pt': step(100) });
  for (const [given, others, count] of [
    [`${root}/run`, [`cluster:${root}/run`], 0],
    [`cluster:${root}/run`, [`${root}/run`, `cluster:${root}/other`, `me@cluster:${root}/run`], 1],
  ]) {
    const page = await openPage(context, [given, ...flags]);
    await page.settled();
    for (const other of others) {
      await typePath(page, other);
      await textOf(page.getByRole('alert')).toContain('and what lies in it can be opened');
      await page.keyboard.press('Escape');
    }
    expect(logins()).toHaveLength(count);
  }
});

test('before a long deep check through a network mount, the window tells of host:path', async (context) => {
  const backing = folder(RUN);
  fs.truncateSync(path.join(backing, 'step_200.pt'), 2e9);
  date(path.join(backing, 'step_200.pt'), 86_400);
  const { root } = slowMount(context, backing);
  const mounted = await openPage(context, [root, '--recall']);
  await mounted.settled();
  await mounted.button('Deep check').click();
  await textOf(mounted.getByRole('dialog')).toMatch(/2\.0 GB over the network.*host:path/s);

  // Without --recall, the sparse file seems to be on tape, and is not read through the mount.
  for (const other of [backing, root]) {
    const page = await openPage(context, [other]);
    await page.settled();
    await page.button('Deep check').click();
    await textOf(page.getByRole('status')).toMatch(/./);
    expect(await page.getByRole('dialog').count()).toBe(0);
  }
});

test('Escape gives up on a host that is slow to answer, and the open folder stays', async (context) => {
  const { flags, logins } = account(context, { profile: 'sleep 3' });
  const [here, there] = [folder(RUN), folder(RUN)];
  const page = await openPage(context, flags, {}, { env: { XDG_CONFIG_HOME: scratch() } });
  await page.button('Open a folder…').waitFor();
  await typePath(page, here);
  await page.settled();
  await typePath(page, `cluster:${there}`);
  await expect.poll(logins).toHaveLength(1);
  await page.keyboard.press('Escape');
  await page.button('Settings').click();
  await expect.poll(() => fs.existsSync(`/proc/${logins()[0]}`)).toBe(false);
  await page.waitForTimeout(4000);
  await textOf(page.locator('.toolbar .place')).toBe(here);
  expect(await page.getByRole('dialog', { name: 'Settings' }).isVisible()).toBe(true);
});
