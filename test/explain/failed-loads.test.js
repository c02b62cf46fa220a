import path from 'node:path';
import { expect, test } from 'vitest';
import { scan, scanned } from '../support/engine.js';
import { cut, filesOf, step } from '../support/fixtures.js';
import { date, folder, folderInOrder } from '../support/folders.js';
import { keyError, PREFIX_ERROR, steps, traceback } from '../support/inputs/logs.js';
import { savesAt, tensor, torchFile, training, wrapped } from '../support/inputs/trainings.js';
import { cli } from '../support/processes.js';

const run = training();
const wrappedAt = (at) => run.full(at, { model: wrapped(run.network(at), 'module.') });

async function explain(root, log, more) {
  const answer = await (await scanned(root)).explain({ log: log.replaceAll('ROOT', root), ...more });
  return { ...answer, text: `${answer.meaning} ${answer.remedy}`, codes: answer.steps.map(({ code }) => code) };
}

test.for([
  ['as it is', (log) => log],
  ['from every rank', (log) => [0, 1].map((rank) => log.replace(/^(?=.)/gm, `[rank${rank}]: `)).join('')],
  ['with other line ends and a mark', (log) => `\ufeff${log.replaceAll('\n', '\r\n\r\n')}`],
  ['as its last lines alone', (log) => log.slice(log.indexOf('RuntimeError'))],
])('a prefix is told from a log %s', async ([, change]) => {
  const root = folderInOrder(savesAt('step_#.pt', wrappedAt));
  const { text, codes, damage } = await explain(root, change(PREFIX_ERROR));
  expect([damage, text]).toEqual([false, expect.stringMatching(/^step_300.pt is whole.*DataParallel/)]);
  expect(codes[1]).toBe(
    `ckpt-triage export ${root}/step_300.pt --out ${root}/ckpt-triage-exports/step_300.pt --rename module.=`,
  );
});

test('keys that the saves here do not have get no rename, only what the save holds', async () => {
  const { text, codes } = await explain(folderInOrder(savesAt('step_#.pt', run.full)), PREFIX_ERROR);
  expect([text, codes]).toEqual([
    expect.stringMatching(/step_300.pt is whole.*keys are step, model and optimizer/),
    [],
  ]);
});

test('of several runs, the one whose keys fit is the answer, though another is open and newer', async () => {
  const root = folderInOrder(savesAt('a/step_#.pt', wrappedAt), savesAt('b/step_#.pt', run.full));
  expect((await explain(root, PREFIX_ERROR, { run: 'b' })).suspects).toMatchObject([
    { path: 'a/step_300.pt', named: false },
  ]);
});

test('layers that are only named alike are not paired off', async () => {
  const root = folder({ 'last.pt': torchFile({ 'body.weight': tensor([4, 4]), 'fc.weight': tensor([2, 4]) }) });
  const { text, codes } = await explain(root, keyError(['head.weight'], ['fc.weight']));
  expect([text, codes]).toEqual([expect.stringContaining('no prefix accounts for that'), []]);
});

test("a name that holds a wrapper's is not cut", async () => {
  const keys = ['a.weight', 'submodule.weight'];
  const root = folder({
    'last.pt': torchFile(Object.fromEntries(keys.map((key) => [`module.${key}`, tensor([2, 2])]))),
  });
  const { codes } = await explain(
    root,
    keyError(
      keys,
      keys.map((key) => `module.${key}`),
    ),
  );
  expect(codes).toEqual([expect.stringContaining('k.removeprefix("module.")'), expect.stringContaining("'^module.='")]);
});

test('the job is given paths as it knows them, and our own command those of this machine', async () => {
  const root = folderInOrder(savesAt('exp7/step_#.pt', run.full));
  const log = traceback("IsADirectoryError: [Errno 21] Is a directory: '/gpfs/me/exp7'");
  expect((await explain(root, log)).codes).toEqual(['/gpfs/me/exp7/step_300.pt']);
});

test('another step is not taken for a slip of the hand', async () => {
  const root = folderInOrder(savesAt('step_#.pt', run.full));
  const { text, codes } = await explain(
    root,
    traceback("FileNotFoundError: [Errno 2] No such file or directory: 'ROOT/step_101.pt'"),
  );
  expect([text, codes]).toEqual([
    expect.stringContaining('There is no step_101.pt, here or in the trash'),
    [`${root}/step_300.pt`],
  ]);
});

test('a file that a job makes up is only text in what is advised', async () => {
  const name = '$(touch x)\'".pt';
  const root = folder({ [name]: wrappedAt(100) });
  const { codes } = await explain(root, PREFIX_ERROR);
  expect(codes[1]).toContain(`'${root}/$(touch x)'\\''".pt'`);
});

test('a torn save is damage, whatever else the error could mean', async () => {
  const root = folder({ 'step_100.pt': cut(wrappedAt(100)) });
  expect(await explain(root, `loading ROOT/step_100.pt\n${PREFIX_ERROR}`)).toMatchObject({ damage: true, steps: [] });
});

test('more ranks than wrote a save are told its size, and an absent rank of its own stays damage', async () => {
  const ranks = (at) =>
    Object.fromEntries(
      [0, 1].map((rank) => [`global_step_${at}/actor/model_world_size_2_rank_${rank}.pt`, run.weights(at)]),
    );
  const absent = (name) =>
    traceback(`FileNotFoundError: [Errno 2] No such file or directory: 'ROOT/global_step_20/actor/${name}'`);
  const files = { ...ranks(10), ...ranks(20) };
  expect((await explain(folder(files), absent('model_world_size_8_rank_5.pt'))).text).toMatch(
    /2 ranks wrote it.*cannot reshard/,
  );
  const lacking = folder({ ...files, 'global_step_20/actor/model_world_size_2_rank_1.pt': null });
  expect((await explain(lacking, absent('model_world_size_2_rank_1.pt'))).damage).toBe(true);
});

test("DeepSpeed's word on the world size gets its converter", async () => {
  const error =
    'deepspeed.runtime.zero.utils.ZeRORuntimeException: The checkpoint being loaded used a DP world size of 2 but the current world size is 8.';
  const { text, codes } = await explain(folder(filesOf('deepspeed')), traceback(error));
  expect([text, codes]).toEqual([
    expect.stringContaining('2 ranks wrote it, and the job has 8'),
    [expect.stringContaining('ds_to_universal')],
  ]);
});

test('the open run, and then the latest damage, come first where the error names no file', async () => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f', 'g'];
  const root = folder(Object.fromEntries(names.map((name) => [`${name}/last.pt`, cut(step(100))])));
  date(path.join(root, 'g/last.pt'), 60);
  const log = traceback(
    'RuntimeError: PytorchStreamReader failed reading zip archive: failed finding central directory',
  );
  const firstTwo = async (more) => (await explain(root, log, more)).suspects.slice(0, 2).map(({ folder: own }) => own);
  expect([await firstTwo(), await firstTwo({ run: 'f' })]).toEqual([
    ['g', 'a'],
    ['f', 'g'],
  ]);
});

test("a run's own log gives its verdict the same answer, and no tick", async () => {
  const root = folderInOrder(savesAt('a/step_#.pt', wrappedAt), savesAt('b/step_#.pt', run.full), {
    'a/job.out': PREFIX_ERROR,
  });
  const { stdout } = await cli(['scan', root]);
  expect(stdout).toMatch(/^! a.*\n {2}a\/step_300.pt is whole, and its keys are the model's but for a prefix/);
  expect((await cli(['scan', root, '--why'])).stdout).toContain('--rename module.=');
  expect(stdout).not.toContain('✓ a');
  expect(stdout).toContain('✓ b');
});

test.for([
  [
    'an error about the data',
    `loading ROOT/step_300.pt\n${traceback("KeyError: 'labels'").replace('main()', 'batch["labels"]')}`,
  ],
  [
    'an error after the training went on',
    `loading ROOT/step_300.pt\n${steps(50, 300)}${traceback("KeyError: 'best'").replace('main()', 'state["best"]')}`,
  ],
])('%s is not laid on the save', async ([, log]) => {
  const root = folderInOrder(savesAt('step_#.pt', run.full));
  folder({ 'job.out': log.replaceAll('ROOT', root) }, root);
  const [found] = JSON.parse((await cli(['scan', root, '--json'])).stdout).runs;
  expect([found.ended.cause, found.state, found.loadFailure]).toEqual(['error', 'ready', undefined]);
});

const shaped = (shapes) =>
  torchFile(Object.fromEntries(Object.entries(shapes).map(([key, shape]) => [key, tensor(shape)])));

test('a scan says that ungathered weights are of no use, and does not resume from them', async () => {
  const empty = shaped({ 'layers.0.weight': [0], 'layers.0.bias': [0], 'layers.1.weight': [0] });
  const {
    run: found,
    item,
    fixes,
  } = await scan(folderInOrder({ 'step_100.pt': run.weights(100), 'step_200.pt': empty }));
  expect([found.latest, found.state, item('step_200.pt').warnings, fixes]).toEqual([
    'step_100.pt',
    'attention',
    expect.arrayContaining(['no-usable-weights']),
    [],
  ]);
  const { stderr } = await cli(['latest', folderInOrder({ 'step_100.pt': run.weights(100), 'step_200.pt': empty })]);
  expect(stderr).toContain('Passed over step_200.pt: no usable weights.');
  const flat = await scan(folder({ 'model.pt': shaped({ 'a.weight': [48], 'a.bias': [8] }) }));
  expect([flat.run.state, flat.run.detail]).toEqual(['attention', expect.stringContaining('no usable weights')]);
});

test.for([
  ['a dummy parameter', { 'a.weight': [4, 4], dummy: [0] }],
  ["a quantiser's observers", { 'a.weight': [4, 4], 'a.min_val': [0], 'a.max_val': [0] }],
  ['only norms', { 'norm.weight': [8], 'norm.bias': [8], 'rms.weight': [8] }],
])('weights with %s are usable', async ([, shapes]) => {
  const { run: found, item } = await scan(folder({ 'model.pt': shaped(shapes) }));
  expect([found.latest, item('model.pt').warnings]).toEqual(['model.pt', ['weights-only']]);
});

const lookup = (line, key, before = '') =>
  `${before}Traceback (most recent call last):\n  File "train.py", line 3, in <module>\n    ${line}\nKeyError: '${key}'\n`;

test("one network's optimizer is no stand-in for another's, and a longer word is one for a shorter", async () => {
  const root = folder({
    'last.pt': torchFile({ iteration: 5, G: run.network(5), D: run.network(6), optimizer_G: run.adam(5) }),
  });
  expect((await explain(root, lookup("d.load_state_dict(ckpt['optimizer_D'])", 'optimizer_D'))).codes).toEqual([]);
  expect((await explain(root, lookup("at = ckpt['iter']", 'iter'))).codes).toEqual(['at = ckpt["iteration"]']);
});

test('a save that the log does not name is said to be assumed', async () => {
  const root = folderInOrder(savesAt('step_#.pt', run.full));
  const log = lookup("model.load_state_dict(ckpt['state_dict'])", 'state_dict');
  expect((await explain(root, log)).text).toContain('The log names no file');
  expect((await explain(root, `Loading ROOT/step_300.pt\n${log}`)).text).not.toContain('The log names no file');
});

test('a key that is missed after the job has resumed is not blamed on its save', async () => {
  const root = folderInOrder(savesAt('step_#.pt', run.full));
  const { text } = await explain(root, lookup("x = state['loss']", 'loss', 'Resumed from ROOT/step_300.pt\n'));
  expect(text).not.toContain('has no key');
});

test('a save that is here, though the job missed it, gets its full path, and a file elsewhere gets no blame', async () => {
  const root = folderInOrder(savesAt('exp7/step_#.pt', run.full));
  const absent = (file) => traceback(`FileNotFoundError: [Errno 2] No such file or directory: '${file}'`);
  expect((await explain(root, absent('./out/exp7/step_300.pt'))).codes).toEqual([`${root}/exp7/step_300.pt`]);
  expect(await explain(root, absent('/data/imagenet/train.pt'))).toMatchObject({ damage: false, suspects: [] });
});
