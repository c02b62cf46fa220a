import path from 'node:path';
import { expect, test } from 'vitest';
import { parseAddress, spellAddress } from '../../app/model/protocol/address';
import { isResultOf, parseFromRelay } from '../../main/remote/validate';
import { step } from '../support/fixtures.js';
import { folder } from '../support/folders.js';
import { cli } from '../support/processes.js';

test.each([
  ['cluster:/scratch/run', { host: 'cluster', path: '/scratch/run' }],
  ['me@login-1.example.org:runs/a:b', { host: 'me@login-1.example.org', path: 'runs/a:b' }],
  ['me@[fe80::1%eth0]:', { host: 'me@fe80::1%eth0', path: '' }],
])('%s is a host and a path', (text, address) => {
  expect([parseAddress(text), spellAddress(address)]).toEqual([address, text]);
});

test.each([
  './a:b',
  '/runs/10:30',
  'runs/10:30',
  ':x',
  'C:\\runs',
  '-oProxyCommand=x:y',
  'me@-oFoo:y',
  'a b:c',
  '$(id):x',
])('%s is no host', (text) => expect(parseAddress(text)).toEqual({ path: text }));

test('a local folder with a colon in its name opens, and ssh is not run', async () => {
  const cwd = folder({ 'run:10/step_100.pt': step(100) });
  const { stdout } = await cli(['latest', 'run:10', '--ssh', 'false'], { cwd });
  expect(stdout).toBe(`${path.join(cwd, 'run:10/step_100.pt')}\n`);
});

test('an ssh that cannot be started is named', async () => {
  const { status, stderr } = await cli(['scan', 'cluster:run', '--ssh', '/no/such/ssh']);
  expect([status, stderr]).toEqual([2, expect.stringMatching(/Cannot use cluster.*\/no\/such\/ssh/)]);
});

test('a host cannot put up a prompt, change the place, or drive the terminal', () => {
  const withUpdate = (update) => parseFromRelay(JSON.stringify({ channel: 1, message: { update } }));
  expect(withUpdate({ trouble: 'slow', waiting: 1 })).toBeDefined();
  for (const update of [{ prompt: null }, { place: { phase: 'none' } }, { changes: [{ path: 1 }] }])
    expect(withUpdate(update)).toBeUndefined();
  expect(['\x1b[1mtorn\x1b[22m\n', '\x1b]0;title\x07', 'a\rb'].map((text) => isResultOf('printedPiece', text))).toEqual(
    [true, false, false],
  );
});
