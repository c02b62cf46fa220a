import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { CLI, cut, PROJECT, step } from '../support/fixtures.js';
import { contentsOf, date, folder, has, scratch, TRASH } from '../support/folders.js';
import { account, sshWith, withoutNode } from '../support/hosts/ssh.js';
import { CRASHES } from '../support/inputs/crashes.js';
import { cli, pasteSuggestion, start } from '../support/processes.js';
import { findProgram } from '../support/programs.js';

const RUN = { 'step_100.pt': step(100), 'step_200.pt': step(200), 'step_300.pt': cut(step(300)) };
const cached = (home) => fs.readdirSync(path.join(home, '.cache/ckpt-triage'), { recursive: true });

test('a scan gives the report that the host would, and sends the engine once', async (context) => {
  const { flags, home, logins } = account(context);
  const root = folder({}, scratch());
  fs.cpSync(path.join(PROJECT, 'assets/sample'), root, { recursive: true });
  const reportOf = async (...args) => {
    const { status, stdout } = await cli(['scan', ...args, '--json', '--quiet-for', '1e9']);
    const { runs, items, fixes, root: opened } = JSON.parse(stdout);
    return [status, opened, runs.map(({ verdict }) => verdict), items.map((one) => [one.path, one.status]), fixes];
  };
  expect(await reportOf(`cluster:${root}`, ...flags)).toEqual(await reportOf(root));
  const engine = path.join(
    home,
    '.cache/ckpt-triage',
    cached(home).find((name) => name.endsWith('engine.cjs')),
  );
  const { ino } = fs.statSync(engine);
  fs.rmSync(path.join(path.dirname(engine), 'relay.cjs'));
  expect((await cli(['runs', `cluster:${root}/vit-b16`, `cluster:${root}/llama-ft`, ...flags])).stdout).toContain(
    'Of 2 runs',
  );
  expect([fs.statSync(engine).ino, logins().length]).toEqual([ino, 2]);
});

test("every command works, on a name that is full of a shell's characters, and prints the host's paths", async (context) => {
  const { flags, home } = account(context);
  const name = `-x $(touch pwned) '"; \`touch pwned\``;
  const root = folder(RUN, path.join(home, name));
  const original = contentsOf(root);
  const run = async (status, command, ...rest) => {
    const result = await cli([command, `cluster:${name}`, ...rest, ...flags], {
      input: 'failed finding central directory',
    });
    expect([command, result.status], result.stderr).toEqual([command, status]);
    return result.stdout;
  };
  expect(await run(0, 'latest', '--deep')).toBe(`${root}/step_200.pt\n`);
  expect(await run(0, 'explain')).toContain('step_300.pt');
  expect(await run(0, 'fix', '--shell')).toContain('step_300.pt');
  await run(1, 'scan', '--values');
  await run(0, 'fix', '--yes');
  expect(has(root, 'step_300.pt')).toBe(false);
  expect(await run(0, 'history')).toContain('step_300.pt');
  await run(0, 'undo');
  expect(contentsOf(root, { trash: true })).toEqual(original);

  expect(
    (await cli(['salvage', `cluster:~/${name}/step_300.pt`, '--out', 'cluster:part.salvaged', ...flags])).status,
  ).toBe(0);
  await run(0, 'seal');
  await run(0, 'prune', '--keep-last', '1');
  await run(0, 'prune', '--keep-last', '1', '--yes');
  await run(0, 'verify');
  await run(0, 'purge');
  await run(0, 'purge', '--yes');
  await run(2, 'split', '--into', '2');
  expect(fs.readdirSync(root).sort()).toEqual(['SHA256SUMS', 'step_200.pt', 'step_300.pt']);
  expect([has(home, 'part.salvaged'), has(home, 'pwned')]).toEqual([true, false]);
}, 60_000);

test('a profile that prints on both streams, then and later, does no harm', async (context) => {
  const profile = `echo Welcome; echo 'quota: 98%' >&2; printf '{"home": 1} no line end'; (for n in 1 2 3 4 5 6; do sleep 0.1; printf late; done &)`;
  const root = folder(RUN);
  const { flags } = account(context, { profile });
  expect(await cli(['latest', `cluster:${root}`, ...flags])).toMatchObject({
    status: 0,
    stdout: `${root}/step_200.pt\n`,
  });
});

test.for(['tcsh', 'fish', 'zsh'])('a login shell of %s starts the engine', async (shell, context) => {
  context.skip(!findProgram(shell), `needs ${shell}`);
  // The command is the line after the profile, and `exec` hands it to the other shell.
  const profile = `exec() { builtin exec ${shell} -c "\${BASH_EXECUTION_STRING##*$'\\n'}"; }`;
  const { flags } = account(context, { profile });
  expect((await cli(['latest', `cluster:${folder(RUN)}`, ...flags])).status).toBe(0);
});

test('a host without Node is sent ours, once', { timeout: 120_000 }, async (context) => {
  const { flags, home } = account(context, { profile: withoutNode({ node: 'echo v16.20.2' }) });
  const root = folder(CRASHES.restore());
  expect((await cli(['fix', `cluster:${root}`, '--yes', ...flags])).status).toBe(0);
  const node = path.join(
    home,
    '.cache/ckpt-triage',
    cached(home).find((name) => name.endsWith('/node')),
  );
  const { ino } = fs.statSync(node);
  expect([(await cli(['scan', `cluster:${root}`, ...flags])).status, fs.statSync(node).ino]).toEqual([0, ino]);
});

test('a host of another kind without Node is told what to do, and both ways work', async (context) => {
  const { flags, home } = account(context, { profile: withoutNode({ uname: 'echo Linux ppc64le' }) });
  const latest = (...more) => cli(['latest', `cluster:${folder(RUN)}`, ...flags, ...more]);
  expect(await latest()).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/no Node 20.19.*linux-ppc64le.*--remote-node/),
  });
  expect((await latest('--remote-node', '/bin/true')).stderr).toContain('/bin/true is not Node');
  folder({ 'my node': { link: process.execPath } }, home);
  expect((await latest('--remote-node', '~/my node')).status).toBe(0);
  folder({ '.local/bin/node': { link: process.execPath } }, home);
  expect((await latest()).status).toBe(0);
});

test.for([
  [
    'has no usable cache folder',
    { profile: 'export XDG_CACHE_HOME=/dev/null' },
    /could not be put in the cache folder.*Not a directory/,
  ],
  [
    'has a key that is not known',
    { edit: (config) => `${config.replace(/UserKnownHostsFile.*/, 'UserKnownHostsFile /dev/null')}  BatchMode yes\n` },
    /Host key verification failed/,
  ],
  [
    'answers with nonsense',
    {
      node: `[ "$1" = --version ] && echo v24.0.0 || printf '\\036ckpt-triage {"home": "/"}\\n\\036ckpt-triage [\\n'; [ "$1" = --version ] || cat >/dev/null`,
    },
    /not a valid answer/,
  ],
])('a host that %s gives a clear error', async ([, { profile, edit, node }, message], context) => {
  const { flags } = account(context, { profile: node ? withoutNode({ node }) : profile, ssh: edit && sshWith(edit) });
  expect(await cli(['scan', `cluster:${folder(RUN)}`, ...flags])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(message),
  });
});

async function fixUnderWay(context) {
  const runs = Array.from({ length: 60 }, (_, index) => `run-${index}`);
  const root = folder(
    Object.fromEntries(runs.flatMap((run) => Object.entries(RUN).map(([name, bytes]) => [`${run}/${name}`, bytes]))),
  );
  const original = contentsOf(root);
  const host = account(context, {
    profile: `export NODE_OPTIONS='--import ${path.join(PROJECT, 'test/support/mounts/slow-changes.js')}'`,
  });
  const child = start(process.execPath, [CLI, 'fix', `cluster:${root}`, '--yes', ...host.flags], { detached: true });
  const countTorn = () => runs.filter((run) => has(root, `${run}/step_300.pt`)).length;
  await expect.poll(countTorn, { interval: 10, timeout: 20_000 }).toBeLessThan(runs.length);
  const isAtRest = () =>
    runs.every(
      (run) =>
        !has(root, `${run}/${TRASH}`) ||
        !/lock|pending/.test(fs.readdirSync(path.join(root, run, TRASH), { recursive: true }).join()),
    );
  return { ...host, child, root, original, countTorn, isAtRest };
}

const runningFrom = (home) =>
  fs.readdirSync('/proc').filter((id) => {
    try {
      return fs.readFileSync(`/proc/${id}/cmdline`, 'utf8').includes(`${home}/.cache`);
    } catch {
      return false;
    }
  });

test('a connection that is killed during a fix stops the engine between two runs, and loses nothing', async (context) => {
  const { child, dropConnection, root, original, countTorn, isAtRest, flags, home } = await fixUnderWay(context);
  expect(runningFrom(home)).toHaveLength(2);
  dropConnection();
  expect(await child.ended).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/connection to cluster was lost.*may have been made/),
  });
  await expect.poll(() => runningFrom(home)).toEqual([]);
  expect([countTorn() > 0, isAtRest()]).toEqual([true, true]);
  expect((await cli(['undo', `cluster:${root}`, ...flags])).status).toBe(0);
  expect(contentsOf(root, { trash: true })).toEqual(original);
});

test('after Ctrl-C during a fix, the command still says what was done', async (context) => {
  const { child, countTorn, isAtRest } = await fixUnderWay(context);
  process.kill(-child.pid, 'SIGINT');
  const { signal, stdout } = await child.ended;
  expect([signal, stdout.match(/^Done/gm).length, isAtRest()]).toEqual(['SIGINT', 60 - countTorn(), true]);
});

test('suggested commands reach the same host by the same route', async (context) => {
  const { flags, logins } = account(context);
  const root = folder(RUN);
  const run = (command, ...rest) => cli([command, `cluster:${root}`, ...rest, ...flags]);
  expect((await run('fix', '--shell')).stderr).toContain('paths on cluster, so run them there');
  pasteSuggestion((await run('scan')).stdout, '--yes');
  expect(pasteSuggestion((await run('prune', '--keep-last', '1', '--yes')).stdout)).toContain('Deleted 2 items');
  expect([fs.readdirSync(root).filter((name) => name !== TRASH), logins().length]).toEqual([['step_200.pt'], 5]);
}, 30_000);

test('watch follows a folder on the host', async (context) => {
  const { flags } = account(context);
  const root = folder(RUN);
  const { output } = start(process.execPath, [CLI, 'watch', `cluster:${root}`, ...flags]);
  await expect.poll(() => output.stdout, { timeout: 30_000 }).toContain('torn: step_300.pt is torn.');
  fs.writeFileSync(path.join(root, 'step_300.pt'), step(300));
  await expect.poll(() => output.stdout, { timeout: 30_000 }).toContain('recovered');
});

test('engines that nobody has used for a week are cleared from the host, and nothing else is', async (context) => {
  const { flags, home } = account(context);
  const [old, recent] = ['a', 'b'].map((digit) => `engines/${digit.repeat(16)}`);
  const cache = path.join(home, '.cache/ckpt-triage');
  const ages = { [old]: 8, 'node-v18.0.0-linux-x64': 8, [recent]: 6, 'engines/mine': 8 };
  folder(Object.fromEntries(Object.keys(ages).map((name) => [`${name}/file`, 'x'])), cache);
  for (const [name, days] of Object.entries(ages)) date(path.join(cache, name), days * 86_400);
  expect((await cli(['latest', `cluster:${folder({ 'step_100.pt': step(100) })}`, ...flags])).status).toBe(0);
  expect(Object.keys(ages).filter((name) => has(cache, name))).toEqual([recent, 'engines/mine']);
  expect(cached(home).filter((name) => name.endsWith('/relay.cjs'))).toHaveLength(1);
});
