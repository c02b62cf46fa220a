import fs from 'node:fs';
import path from 'node:path';
import { crc32 } from 'node:zlib';
import { expect, test } from 'vitest';
import { fix, scan } from '../support/engine.js';
import { cut, filesOf } from '../support/fixtures.js';
import { contentsOf, folder, scratch, TRASH } from '../support/folders.js';
import { CRASHES } from '../support/inputs/crashes.js';
import { guarded } from '../support/jobs.js';
import { cli } from '../support/processes.js';

test('purge leaves a file that someone has put in the trash by hand, and says so', async () => {
  const root = folder(CRASHES.restore());
  await fix(root);
  const trashBatch = path.join(root, TRASH, fs.readdirSync(path.join(root, TRASH))[0]);
  fs.writeFileSync(path.join(trashBatch, 'mine.pt'), 'keep me');
  expect(await cli(['purge', root, '--yes'])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^Deleted 1 item.*No fix put it here.*mine\.pt/s),
  });
  expect(Object.keys(contentsOf(trashBatch))).toEqual(['mine.pt']);
});

/** Turns the pickled `push_to_hub=False` into `True`, and mends the checksum of `data.pkl`. */
function withPushToHub(bytes) {
  const copy = Buffer.from(bytes);
  const start = 30 + copy.readUInt16LE(26) + copy.readUInt16LE(28);
  const pickle = copy.subarray(start, copy.indexOf('PK\x07\x08', start, 'latin1'));
  const old = Buffer.from(Uint32Array.of(crc32(pickle)).buffer);
  const key = pickle.indexOf('\x0b\0\0\0push_to_hub', 0, 'latin1') + 15;
  pickle[key + (pickle[key] === 0x71 ? 2 : 5)] = 0x88;
  for (let at; (at = copy.indexOf(old, start + pickle.length)) >= 0;) copy.writeUInt32LE(crc32(pickle), at);
  return copy;
}

function trainerRun(pushes) {
  const files = filesOf('trainer');
  const names = Object.keys(files).sort();
  for (const name of names) if (pushes && name.endsWith('training_args.bin')) files[name] = withPushToHub(files[name]);
  const optimizer = names.findLast((name) => name.endsWith('optimizer.pt'));
  return { whole: files, torn: { ...files, [optimizer]: cut(files[optimizer]) } };
}

test('a run that pushes to the Hub is warned of before a fix, and for as long as it has a trash', async () => {
  const root = folder(trainerRun(true).torn);
  for (const args of [['fix'], ['fix', '--yes'], ['scan']])
    expect((await cli([...args, root])).stdout).toContain('push_to_hub');
  const [spared] = /\b[\da-f]{16}\b/.exec((await cli(['purge', root, '--yes'])).stdout);
  expect((await scan(root)).run.trashWarning).toContain('push_to_hub');
  await cli(['purge', root, '--id', spared, '--yes']);
  expect((await scan(root)).run.trashWarning).toBeUndefined();
});

test('there is no such warning without push_to_hub, or with nothing to trash', async () => {
  for (const files of [trainerRun(false).torn, trainerRun(true).whole])
    expect((await scan(folder(files))).run.trashWarning).toBeUndefined();
});

test('"run" puts nothing of its own in a folder that is pushed to the Hub', async () => {
  const root = folder(trainerRun(true).torn, path.join(scratch(), 'run'));
  const { stdout, stderr } = await guarded(root, 'ls -A').ended;
  expect([stderr, stdout]).toEqual([expect.stringContaining('Mended'), expect.stringMatching(/^checkpoint-\d+\n$/)]);
  expect(fs.readdirSync(root)).not.toContain('.ckpt-triage');
});
