import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { scan, scanned } from '../support/engine.js';
import { cut, filesOf } from '../support/fixtures.js';
import { contentsOf, folder, folderInOrder, read } from '../support/folders.js';
import { savesAt, tensor, torchFile, training, wrapped } from '../support/inputs/trainings.js';
import { cli } from '../support/processes.js';

const run = training();
const WRAPPED = run.full(100, { model: wrapped(run.network(100), 'module.') });

function tensorsIn(bytes) {
  const start = 8 + Number(bytes.readBigUInt64LE());
  const { __metadata__, ...header } = JSON.parse(bytes.subarray(8, start));
  const valuesAt = ([from, to]) => new Float32Array(new Uint8Array(bytes.subarray(start + from, start + to)).buffer);
  const entries = Object.entries(header).map(([name, { shape, data_offsets }]) => [
    name,
    { shape, values: valuesAt(data_offsets) },
  ]);
  return { metadata: __metadata__, tensors: Object.fromEntries(entries) };
}

test('the weights come out bit for bit, under their new keys, by way of either format', async () => {
  const root = folder({ 'last.pt': WRAPPED });
  await cli(['export', 'last.pt', '--out', 'mid.pth', '--rename', 'module.='], { cwd: root });
  await cli(['export', 'mid.pth', '--out', 'out.safetensors', '--weights'], { cwd: root });
  expect(tensorsIn(read(root, 'out.safetensors'))).toEqual({ metadata: { format: 'pt' }, tensors: run.network(100) });
  expect(fs.readdirSync(root).sort()).toEqual(['last.pt', 'mid.pth', 'out.safetensors']);
});

const flipped = Buffer.from(torchFile({ 'a.weight': tensor([100, 100]) }));
flipped[30_000] ^= 1;

test.for([
  ['a name that is taken', WRAPPED, ['--out', 'taken.pt'], 'already there'],
  ['its own name', WRAPPED, ['--out', 'last.pt'], 'already there'],
  ['a format that it cannot write', WRAPPED, ['--out', 'new.onnx'], 'which format'],
  ['a rename that merges two keys', WRAPPED, ['--out', 'new.pt', '--rename', '.1.=.0.'], 'would both become'],
  ['a rename that changes nothing', WRAPPED, ['--out', 'new.pt', '--rename', 'modul.='], 'changes no key'],
  ['a drop that matches nothing', WRAPPED, ['--out', 'new.pt', '--drop', 'head.*'], 'Nothing matches'],
  ['a drop of everything', WRAPPED, ['--out', 'new.pt', '--drop', '*'], 'No tensor would be left'],
  ['a torn file', cut(WRAPPED), ['--out', 'ckpt-triage-exports/new.pt'], 'salvage'],
  [
    'a tensor that fails its checksum',
    flipped,
    ['--out', 'ckpt-triage-exports/new.safetensors'],
    'a.weight in last.pt fails its checksum',
  ],
  ['a read-only folder', WRAPPED, ['--out', 'new.pt', '--read-only'], 'read-only'],
])('%s is refused, and nothing is left behind', async ([, bytes, flags, why]) => {
  const root = folder({ 'last.pt': bytes, 'taken.pt': 'mine' });
  const before = contentsOf(root);
  expect(await cli(['export', 'last.pt', ...flags], { cwd: root })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(why),
  });
  expect(contentsOf(root)).toEqual(before);
});

test.for([
  ['dcp', 'dcp_to_torch'],
  ['deepspeed', 'zero_to_fp32'],
])("the shards of %s get their framework's own command", async ([name, command]) => {
  const root = folder(filesOf(name));
  const save = path.join(root, (await scan(root)).run.latest);
  expect(await cli(['export', save, '--out', `${root}/new.pt`])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(command),
  });
});

test("the window's export changes nothing in the run's verdict", async () => {
  const root = folderInOrder(savesAt('step_#.pt', run.full));
  const session = await scanned(root);
  const { runs } = await session.report();
  const { written } = await session.exportBeside({
    item: 'step_100.pt',
    name: 'step_900.pt',
    rename: ['^=module.'],
  });
  expect(written).toBe(path.join(root, 'ckpt-triage-exports/step_900.pt'));
  const after = await scan(root);
  expect([after.runs.map(({ verdict }) => verdict), after.fixes]).toEqual([runs.map(({ verdict }) => verdict), []]);
});

test('the window writes nothing through a link', async () => {
  const outside = folder({ 'mine.txt': '' });
  const session = await scanned(folder({ 'last.pt': WRAPPED, 'ckpt-triage-exports': { link: outside } }));
  await expect(session.exportBeside({ item: 'last.pt', name: 'new.pt' })).rejects.toThrow('behind a link');
  expect(fs.readdirSync(outside)).toEqual(['mine.txt']);
});
