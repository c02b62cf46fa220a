import http from 'node:http';
import path from 'node:path';
import { expect, test } from 'vitest';
import { step } from '../support/fixtures.js';
import { folder } from '../support/folders.js';
import { cli, serve } from '../support/processes.js';

const statusOf = (url, headers = {}) =>
  new Promise((resolve, reject) =>
    http.get(url, { headers }, (response) => resolve(response.resume().statusCode)).on('error', reject),
  );

async function serveInside() {
  const parent = folder({
    'inside/model.pt': step(100),
    'inside/way-out': { link: '../outside' },
    'outside/model.pt': step(100),
  });
  const { url, child } = await serve([path.join(parent, 'inside')]);
  const request = async (method, args) => {
    const headers = { 'Content-Type': 'application/json' };
    return (await fetch(`${url}api/${method}`, { method: 'POST', headers, body: JSON.stringify(args) })).json();
  };
  return { parent, url, child, request };
}

test('it listens on loopback, prints the tunnel, and answers only its own page with the token', async () => {
  const { url, child } = await serveInside();
  const { hostname, port, origin } = new URL(url);
  expect(hostname).toBe('127.0.0.1');
  await expect.poll(() => child.output.stdout).toContain(`ssh -N -L ${port}:127.0.0.1:${port} `);
  expect((await fetch(url)).headers.get('Content-Security-Policy')).toContain("default-src 'none'");
  const statuses = [
    statusOf(url, { Host: 'localhost:9000' }),
    statusOf(`${origin}/`),
    statusOf(`${origin}/${'x'.repeat(32)}/events`),
    statusOf(url, { Host: 'other.example' }),
    statusOf(url, { Origin: 'http://other.example' }),
    statusOf(`${url}..%2fcli.js`),
  ];
  expect(await Promise.all(statuses)).toEqual([200, 403, 403, 403, 403, 404]);
});

test('requests are validated, and none reaches outside PATH', async () => {
  const { parent, request } = await serveInside();
  const answers = await Promise.all([
    request('constructor', {}),
    request('fix', { selection: {} }),
    request('applyFixes', { ids: 'all' }),
    request('salvage', { item: 'model.pt', out: path.join(parent, 'new.pt') }),
    request('inspect', { item: '../outside/model.pt' }),
    request('browse', { path: parent }),
    request('browse', { path: path.join(parent, 'inside/way-out') }),
  ]);
  expect(answers.map(({ message }) => message)).toEqual(
    [/^Unknown/, /^Unknown/, /^Invalid/, /^Invalid/, /not in the report/, /^Only/, /^Only/].map((pattern) =>
      expect.stringMatching(pattern),
    ),
  );
  expect((await request('open', { path: path.join(parent, 'outside') })).message).toMatch(/^Only/);
  expect((await request('report', {})).value.root).toBe(path.join(parent, 'inside'));
});

test('a port that is taken is an error that says so', async () => {
  const { parent, url } = await serveInside();
  expect(await cli(['serve', parent, '--port', new URL(url).port])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('in use'),
  });
});
