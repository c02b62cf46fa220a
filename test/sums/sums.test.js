import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { bytesOf, checkpointOf } from '../bench/checkpoints.js';
import { kindsOf, open, scan, seal, verify } from '../support/engine.js';
import { cut, filesOf, fixture, flip, step } from '../support/fixtures.js';
import { contentsOf, date, folder, has, read } from '../support/folders.js';
import { sha256, withFourBytesChanged, withSums } from '../support/inputs/sums.js';
import { cli } from '../support/processes.js';
import { findProgram } from '../support/programs.js';

const TENSORS = fixture('model.safetensors');
const CHANGED = withFourBytesChanged(TENSORS);
const sumsIn = (root) => String(read(root, 'SHA256SUMS'));
const statusesOf = ({ problems }) => Object.fromEntries(problems.map((one) => [one.path, one.status]));

function sha256sum(context, cwd, ...args) {
  context.skip(!findProgram('sha256sum'), 'needs sha256sum');
  return execFileSync('sha256sum', args, { cwd, encoding: 'utf8' });
}

describe('seal', () => {
  test('writes what sha256sum accepts, for large files and odd names too', async (context) => {
    const large = (floats) => bytesOf(checkpointOf({ tensors: 3, floats }));
    const files = {
      'a\\b\n_1.pt': step(100),
      ' c *_2.pt': step(200),
      'é_3.pt': large(700_001),
      'é_4.pt': large(2 ** 19),
    };
    const root = folder(files);
    expect((await cli(['seal', root])).status).toBe(0);
    expect(sha256sum(context, root, '--check', '--strict', 'SHA256SUMS').match(/: OK/g)).toHaveLength(4);
    expect((await cli(['verify', root])).status).toBe(0);
  });

  test('covers every file of a folder save, and leaves out damage, leftovers and pointers', async () => {
    const files = filesOf('megatron');
    const root = folder({
      ...files,
      'more/step_1.pt': step(100),
      'more/step_2.pt': flip(step(200)),
      'more/step_3.pt.tmp': cut(step(300)),
    });
    const [own, more] = (await seal(root)).sort((a, b) => a.path.length - b.path.length);
    const parts = Object.entries(files).filter(([name]) => name.startsWith('iter_'));
    expect(sumsIn(root).split('\n').sort()).toEqual(withSums(Object.fromEntries(parts)).SHA256SUMS.split('\n').sort());
    expect([own.skipped, more.skipped.map((one) => one.path)]).toEqual([[], ['more/step_2.pt']]);
    expect(sumsIn(path.join(root, 'more'))).toBe(`${sha256(step(100))}  step_1.pt\n`);
  });

  test('puts the sums above a folder whose loader would trip over them', async () => {
    const root = folder(filesOf('accelerate'));
    await seal(root);
    expect([has(root, 'SHA256SUMS'), has(root, 'checkpoints/SHA256SUMS')]).toEqual([true, false]);
    expect((await scan(root)).problems).toEqual({});
    expect((await verify(path.join(root, 'checkpoints'))).matched).toBeGreaterThan(4);
  });

  test('again adds what is new, and blesses a changed file only when told to', async () => {
    const root = folder({ 'last.pt': step(100), 'step_100.pt': step(100), 'step_50.pt': fixture('stepless.pt') });
    await seal(root);
    const first = sumsIn(root);
    folder({ 'last.pt': step(200), 'step_200.pt': step(200) }, root);
    fs.rmSync(path.join(root, 'step_50.pt'));
    const again = await cli(['seal', root]);
    expect([again.status, again.stdout]).toEqual([
      1,
      expect.stringMatching(/Changed since sealing: last\.pt.*Gone since sealing: step_50/s),
    ]);
    expect(sumsIn(root)).toBe(`${first}${sha256(step(200))}  step_200.pt\n`);
    expect((await cli(['seal', root, '--drop-absent'])).status).toBe(1);
    expect(statusesOf(await verify(root))).toEqual({ 'last.pt': 'differs' });
    expect((await cli(['seal', root, '--accept-changes'])).status).toBe(0);
    expect(await verify(root)).toMatchObject({ matched: 3, problems: [] });
  });

  test.each([
    ['nothing passes', { 'step_1.pt': cut(step(100)) }, []],
    ['there is no save', { 'notes.txt': 'x' }, []],
    ['the folder is read-only', { 'step_1.pt': step(100) }, ['--read-only']],
  ])('is refused, and writes nothing, if %s', async (_, files, args) => {
    const root = folder(files);
    expect((await cli(['seal', root, ...args])).status).toBe(1);
    expect(Object.keys(contentsOf(root, { trash: true }))).toEqual(Object.keys(files));
  });
});

describe('verify', () => {
  const FILES = { 'a.safetensors': TENSORS, 'deep/b c.pt': step(100), 'back\\slash\nbreak.pt': step(200) };

  test.for([
    ['as it writes them', [], (text) => text],
    ['with binary marks', ['--binary'], (text) => text],
    ['with tags', ['--tag'], (text) => text],
    ['with CRLF, a byte order mark and a comment', [], (text) => `\ufeff# copy\n${text}\n`.replaceAll('\n', '\r\n')],
    [
      'in capitals, with no last line feed',
      [],
      (text) => text.replace(/[\da-f]{64}/g, (hex) => hex.toUpperCase()).trimEnd(),
    ],
  ])("takes sha256sum's own sums %s", async ([, flags, edit], context) => {
    const root = folder(FILES);
    const sums = edit(sha256sum(context, root, ...flags, ...Object.keys(FILES).map((name) => `./${name}`)));
    folder({ SHA256SUMS: sums }, root);
    expect(await verify(root)).toMatchObject({ matched: 3, problems: [] });
  });

  test('names each file that differs or is absent, in every run', async () => {
    const root = folder({});
    const files = { 'a.safetensors': TENSORS, 'deep/b c.pt': step(100), 'd.pt': step(200) };
    folder({ ...withSums(files), 'a.safetensors': CHANGED }, path.join(root, 'one'));
    folder({ ...withSums(files), 'deep/b c.pt': null }, path.join(root, 'two'));
    const { status, stdout } = await cli(['verify', root]);
    expect([status, stdout]).toEqual([
      1,
      expect.stringMatching(/^differs +one\/a\.safetensors\nabsent +two\/deep\/b c\.pt\n4 files/),
    ]);
    expect((await verify(path.join(root, 'one/deep/b c.pt'))).problems).toEqual([]);
  });

  test('does not pass a cut list, and reads nothing outside the folder', async () => {
    const { SHA256SUMS: sums } = withSums({ 'a.pt': step(100), '../secret.pt': step(200) });
    const root = folder({ 'run/a.pt': step(100), 'secret.pt': step(200), 'run/SHA256SUMS': `${sums}0a1b` });
    expect(statusesOf(await verify(path.join(root, 'run')))).toEqual({
      '../secret.pt': 'unreadable',
      SHA256SUMS: 'unreadable',
    });
  });

  test.each([{}, { SHA256SUMS: '' }, { SHA256SUMS: 'nonsense\n' }])(
    'exits with 2 if the sums are %j',
    async (files) => {
      const { status, stderr } = await cli(['verify', folder({ 'a.pt': step(100), ...files })]);
      expect([status, stderr]).toEqual([2, expect.stringContaining('No SHA256SUMS')]);
    },
  );

  test('shows progress, and can be cancelled', async () => {
    const root = folder(withSums({ 'large.bin': Buffer.alloc(2 ** 24) }));
    const session = await open(root, { bytesPerSecond: 2 ** 22 }, ({ activity }) => {
      if (activity?.totalBytes === 2 ** 24 && activity.bytes > 0) session.cancel();
    });
    await expect(session.verifySums()).rejects.toThrow(/cancel/i);
  });
});

describe('the deep check', () => {
  const SEALED = withSums({ 'step_1.safetensors': TENSORS, 'step_2.safetensors': TENSORS });

  test('passes a sealed file that is unchanged, which now has a checksum', async () => {
    const { problems, item } = await scan(folder(SEALED), { deep: true });
    expect(problems).toEqual({});
    expect(item('step_2.safetensors').warnings).not.toContain('no-checksum');
  });

  test('finds four changed bytes, recommends nothing, and remembers it for as long as the sums stand', async () => {
    const root = folder({ ...SEALED, 'step_2.safetensors': CHANGED, latest: 'step_2.safetensors' });
    expect((await scan(root)).problems).toEqual({});
    const report = await scan(root, { deep: true });
    expect(report.item('step_2.safetensors')).toMatchObject({ status: 'corrupt', cause: 'recorded-hash' });
    expect([kindsOf(report, true), kindsOf(report, false)]).toEqual([[], expect.arrayContaining(['set-aside'])]);
    expect((await scan(root)).problems).toHaveProperty(['step_2.safetensors'], 'corrupt');
    await seal(root, { acceptChanges: true });
    expect((await scan(root)).problems).toEqual({});
  });

  test('takes a last.safetensors that is newer than the sums as saved again, also after another sealing', async () => {
    const root = folder({ 'last.safetensors': TENSORS });
    await seal(root);
    date(path.join(root, 'SHA256SUMS'), 60);
    fs.writeFileSync(path.join(root, 'last.safetensors'), CHANGED);
    date(path.join(root, 'last.safetensors'), 30);
    fs.writeFileSync(path.join(root, 'step_1.safetensors'), TENSORS);
    await seal(root);
    const { status, stdout } = await cli(['scan', root, '--deep']);
    expect([status, stdout]).toEqual([0, expect.stringContaining('probably saved again')]);
  });

  test('only warns of a file that has plainly been saved again', async () => {
    const root = folder({
      ...withSums({ 'a/last.pt': step(100), 'b/model.safetensors': TENSORS }),
      'a/last.pt': step(200),
      'b/model.safetensors': CHANGED,
    });
    date(path.join(root, 'SHA256SUMS'), 3 * 86_400);
    const { problems, items } = await scan(root, { deep: true });
    expect([problems, items.filter(({ warnings }) => warnings.includes('differs-from-sum')).length]).toEqual([{}, 2]);
  });

  test.each([
    ['weights', TENSORS],
    ['a format that we do not read', Buffer.alloc(300, 7)],
  ])('holds a Hugging Face blob of %s against its name', async (_, bytes) => {
    const blob = `models--org--tiny/blobs/${sha256(bytes)}`;
    expect((await scan(folder({ [blob]: bytes }), { deep: true })).problems).toEqual({});
    const report = await scan(folder({ [blob]: withFourBytesChanged(bytes) }), { deep: true });
    expect([report.problems, report.runs, kindsOf(report, true)]).toEqual([{ [blob]: 'corrupt' }, [], []]);
  });

  test("holds Megatron's files against integrity.json", async () => {
    const files = filesOf('megatron-dist');
    const own = Object.entries(filesOf('megatron-dist/iter_0000200')).map(([name, bytes]) => [name, sha256(bytes)]);
    const listing = (hashes) => ({
      ...files,
      'iter_0000200/integrity.json': JSON.stringify({ algorithm: 'sha256', files: Object.fromEntries(hashes) }),
    });
    expect((await scan(folder(listing(own)), { deep: true })).problems).toEqual({});
    const [shard] = own.find(([name]) => name.endsWith('.distcp'));
    const report = await scan(folder(listing([...own, [shard, sha256('other')]])), { deep: true });
    expect(report.problems).toMatchObject({ iter_0000200: 'corrupt', [`iter_0000200/${shard}`]: 'corrupt' });
    expect(kindsOf(report, true)).toEqual([]);
  });
});
