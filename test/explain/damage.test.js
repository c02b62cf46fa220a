import path from 'node:path';
import { expect, test } from 'vitest';
import { LogCondenser } from '../../app/text/condense-log';
import { scanned } from '../support/engine.js';
import { cut, filesOf, step } from '../support/fixtures.js';
import { date, folder } from '../support/folders.js';
import { jobLog, steps, traceback } from '../support/inputs/logs.js';
import { cli } from '../support/processes.js';

const CUT = traceback('RuntimeError: PytorchStreamReader failed reading zip archive: failed finding central directory');
const TWO_RUNS = {
  'a/checkpoints/last.pt': step(100),
  'b/checkpoints/last.pt': cut(step(200)),
  'b/checkpoints/last.pt.bak': step(100),
};

async function explain(root, log) {
  const answer = await (await scanned(root)).explain({ log: log.replaceAll('ROOT', root) });
  return { ...answer, paths: answer.suspects.map((suspect) => suspect.path) };
}

test("a run that the log names is never answered with another run's file", async () => {
  const answer = await explain(folder(TWO_RUNS), `Resuming from /gpfs/a/checkpoints/last.pt\n${CUT}`);
  expect(answer).toMatchObject({ paths: [], meaning: expect.stringContaining('usually means') });
  expect(answer.remedy).toContain('a/checkpoints/last.pt, which shows no damage now');
});

test('a path that only ends as a file here does is not said to lead to it', async () => {
  const root = folder(TWO_RUNS);
  for (const opened of [root, path.join(root, 'b/checkpoints')]) {
    const { suspects } = await explain(opened, `Resuming from /gpfs/other/checkpoints/last.pt\n${CUT}`);
    expect(suspects).toMatchObject([{ named: false }]);
  }
  expect((await explain(path.join(root, 'b'), `Loading checkpoints/last.pt\n${CUT}`)).suspects).toMatchObject([
    { named: true },
  ]);
});

test('a file that was cut a minute ago is the suspect, with no fix yet', async () => {
  const root = folder({ 'a/step_200.pt': cut(step(200)), 'b/step_200.pt': cut(step(200)), 'b/step_100.pt': step(100) });
  date(path.join(root, 'a/step_200.pt'), 60);
  expect(await explain(root, `load("ROOT/a/step_200.pt")\n${CUT}`)).toMatchObject({
    suspects: [{ path: 'a/step_200.pt', named: true, fixes: [] }],
    remedy: expect.stringContaining('a job may still be writing it'),
  });
});

test('the last traceback outranks an earlier one, a warning and its launcher', async () => {
  const root = folder(TWO_RUNS);
  const launcher = traceback('torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ');
  const warning = 'WARNING: Missing key(s) in state_dict: "head"\n';
  expect((await explain(root, warning + CUT + warning + launcher)).paths).toEqual(['b/checkpoints/last.pt']);
  expect(await explain(root, CUT + traceback("KeyError: 'labels'"))).toMatchObject({ message: undefined, paths: [] });
  const wrapped = `${CUT}\nThe above exception was the direct cause of the following exception:\n\n${traceback('RuntimeError: no resume')}`;
  expect((await explain(root, wrapped)).paths).toEqual(['b/checkpoints/last.pt']);
});

test('a file that the log names is looked at, though it is absent or no checkpoint', async () => {
  const root = folder({ 'run/last.pt': step(100), 'run/my state.json': '{"step": 1', 'run/good.json': '{}' });
  const absent = traceback("FileNotFoundError: [Errno 2] No such file or directory: '/gpfs/run/stats.npy'");
  expect((await explain(root, absent)).suspects).toMatchObject([{ path: 'run/stats.npy', reason: 'It is not there.' }]);
  const json = `Loading '/gpfs/run/my state.json'\n${traceback('json.decoder.JSONDecodeError: Expecting value')}`;
  expect((await explain(root, json)).suspects).toMatchObject([{ path: 'run/my state.json', named: true }]);
  const present = await explain(
    root,
    traceback("FileNotFoundError: [Errno 2] No such file or directory: 'ROOT/run/good.json'"),
  );
  expect(present).toMatchObject({ paths: [], remedy: expect.stringContaining('It is there') });
});

test('a log cannot have a file outside the folder read', async () => {
  const outside = folder({ 'secret.json': '{"cut' });
  const root = folder({ 'run/last.pt': step(100), 'run/out': { link: outside } });
  const error = (file) => traceback(`json.decoder.JSONDecodeError: in ${file}`);
  expect(JSON.stringify(await explain(root, error('ROOT/run/out/secret.json')))).not.toContain('middle of its JSON');
  expect((await explain(root, error(`ROOT/../${path.basename(outside)}/secret.json`))).paths).toEqual([]);
});

test('"this is not damage" is not said of a file that is damaged', async () => {
  const log = `Loading ROOT/b/checkpoints/last.pt\n${traceback('_pickle.UnpicklingError: Weights only load failed.')}`;
  expect(await explain(folder(TWO_RUNS), log)).toMatchObject({ damage: true, paths: ['b/checkpoints/last.pt'] });
});

test("a shard's error leads to the shard", async () => {
  const root = folder({ ...filesOf('dcp', 'run'), 'run/step_200/__1_0.distcp': null });
  const log = traceback("FileNotFoundError: [Errno 2] No such file or directory: '/gpfs/run/step_200/__1_0.distcp'");
  expect((await explain(root, log)).paths).toEqual(['run/step_200/__1_0.distcp']);
});

test("a log with no loader's error still says how the job ended", async () => {
  const { status, stdout } = await cli(['explain', folder(TWO_RUNS)], { input: jobLog('time-limit') });
  expect([status, stdout]).toEqual([1, expect.stringContaining('The job reached its time limit.')]);
});

test('the first line of a long log still counts', async () => {
  const root = folder({ 'a/last.pt': cut(step(100)), 'b/last.pt': cut(step(100)) });
  const input = `Resuming from /gpfs/b/last.pt\n${steps(400_000)}${CUT}`;
  const { suspects } = JSON.parse((await cli(['explain', root, '--json'], { input })).stdout);
  expect(suspects).toMatchObject([{ path: 'b/last.pt', named: true }]);
});

test('a log in which no two lines are alike is condensed to its telling lines and its end', () => {
  const word = (number) => number.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit]);
  const noise = Array.from({ length: 200_000 }, (_, line) => `sample ${word(line)} of the data\n`).join('');
  const text = new LogCondenser().add('Resuming fr').add(`om a.pt\n${noise}${CUT}`).text();
  expect([text.length < 1_100_000, text.startsWith('Resuming from a.pt\n'), text.endsWith(CUT)]).toEqual([
    true,
    true,
    true,
  ]);
});

const notFound = (file) => traceback(`FileNotFoundError: [Errno 2] No such file or directory: '${file}'`);

test.for([
  ['latest_checkpoint.txt', '/old/place/run/step_300.pt'],
  ['last_checkpoint', '/old/my place (1)/other/step_300.pt'],
  ['latest_checkpoint.txt', 'D:\\old\\run\\step_300.pt'],
])('the path that %s holds from before a copy, %s, leads to it', async ([name, old]) => {
  const root = folder({
    'run/step_300.pt': step(300),
    [`run/${name}`]: `${old}\n`,
    'b/step_300.pt': step(300),
    [`b/${name}`]: '/old/place/b/step_300.pt',
  });
  expect(await explain(root, notFound(old.replaceAll('\\', '\\\\')))).toMatchObject({
    suspects: [{ path: `run/${name}`, named: true }],
    remedy: expect.stringContaining(`${root}/run/step_300.pt`),
  });
  for (const log of [notFound(`${old}h`), notFound('/data/train.bin'), `Loading ${old}\n${CUT}`])
    expect((await explain(root, log)).paths).not.toContain(`run/${name}`);
});

test('a pointer to a save that is in neither place is to name the newest that is here', async () => {
  const root = folder({ 'run/step_200.pt': step(200), 'run/latest_checkpoint.txt': '/old/run/step_300.pt\n' });
  expect(await explain(root, notFound('/old/run/step_300.pt'))).toMatchObject({
    paths: ['run/latest_checkpoint.txt'],
    remedy: expect.stringContaining(`${root}/run/step_200.pt`),
  });
});

test('a pointer to a folder is the suspect only if the part that the job asked for is here', async () => {
  const files = { ...filesOf('dcp', 'run'), 'run/latest_checkpoint.txt': '/old/run/step_200\n' };
  const log = notFound('/old/run/step_200/__1_0.distcp');
  expect((await explain(folder(files), log)).paths).toEqual(['run/latest_checkpoint.txt']);
  const lacking = folder({ ...files, 'run/step_200/__1_0.distcp': null });
  expect((await explain(lacking, log)).paths).toEqual(['run/step_200/__1_0.distcp']);
});
