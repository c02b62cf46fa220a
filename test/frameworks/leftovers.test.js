import { expect, test } from 'vitest';
import { fix, scan } from '../support/engine.js';
import { cut, fixture, step } from '../support/fixtures.js';
import { contentsOf, folder, has } from '../support/folders.js';

test('a whole rendezvous file shows its handles and keys, and is only offered for deletion', async () => {
  const report = await scan(folder({ anything: fixture('rendezvous') }));
  expect(report.item('anything').reason).toMatch(/1 open handle and 1 key \(rank0\).*dial the dead ranks/);
  expect(report.fixes).toMatchObject([{ kind: 'delete', recommended: false }]);
});

test('a rendezvous file with a cut record is deleted', async () => {
  const root = folder({ store: fixture('rendezvous').subarray(0, -3) });
  expect((await scan(root)).item('store').reason).toContain('hang on it for good');
  await fix(root);
  expect(has(root, 'store')).toBe(false);
});

test("transfers' leftovers are deleted; their look-alikes and .nfs files are not", async () => {
  const kept = {
    'step_100.pt': step(100),
    '.env.backup': 'x',
    '.nfs00000000000a1': step(300),
    'a.txt.0123abcd.partial': 'x',
  };
  const root = folder({
    ...kept,
    '.step_200.pt.Ab3xYz': cut(step(200)),
    'step_200.pt.0123abcd.partial': cut(step(200)),
    '.tmpAb3xYz': fixture('model.safetensors'),
    [`blobs/${'a'.repeat(64)}.incomplete`]: 'half',
  });
  await fix(root);
  expect(contentsOf(root)).toEqual(contentsOf(folder({ ...kept, blobs: {} })));
});

test('a restart hangs on a cut rendezvous file, however whole the checkpoints are', async () => {
  const root = folder({ store: fixture('rendezvous').subarray(0, -3), 'step_100.pt': step(100) });
  expect((await scan(root)).run).toMatchObject({ state: 'attention', restart: { outcome: 'hangs' } });
  await fix(root);
  expect((await scan(root)).run).toMatchObject({ state: 'ready', restart: { outcome: 'loads' } });
});
