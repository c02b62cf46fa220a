import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { CLI, step } from '../support/fixtures.js';
import { folder } from '../support/folders.js';
import { start } from '../support/processes.js';

/** A user namespace has an inotify limit of its own, so the machine's is left alone. */
const withFewWatches = (...command) => [
  ...['--user', '--map-root-user', 'sh', '-c'],
  'echo 3 >/proc/sys/user/max_inotify_watches && exec "$@"',
  ...['sh', ...command],
];

test('past the inotify limit the window polls, says so, and still shows a new save', async (context) => {
  context.skip(spawnSync('unshare', withFewWatches('true')).status !== 0, 'needs user namespaces');
  const root = folder(
    Object.fromEntries(Array.from({ length: 10 }, (_, run) => [`run-${run}/step_100.pt`, step(100)])),
  );
  const server = start('unshare', withFewWatches(process.execPath, CLI, 'serve', root));
  await expect.poll(() => server.output.stdout).toContain('Ctrl-C');

  let events = '';
  const { body } = await fetch(`${server.output.stdout.split('\n')[0]}events`);
  body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (events += text) }))
    .catch(() => undefined);
  await expect.poll(() => events).toMatch(/"using":"polling","note":"The system cannot watch every folder \(ENOSPC\)/);
  folder({ 'run-9/step_200.pt': step(200) }, root);
  await expect.poll(() => events).toContain('"resume":"run-9/step_200.pt"');
});
