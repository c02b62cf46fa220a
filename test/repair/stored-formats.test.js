import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { readSavedReport } from '../../app/session/saved-report';
import { SettingsFile } from '../../main/settings';
import { scan, undo } from '../support/engine.js';
import { filesOf, PROJECT } from '../support/fixtures.js';
import { contentsOf, folder } from '../support/folders.js';
import { savesAt, training } from '../support/inputs/trainings.js';

// These were written by the release that brought in each format. They are never written again: a new version gets examples of its own.
const STORED = path.join(PROJECT, 'test/fixtures/stored');

test('a fix under a version 1 journal is undone', async () => {
  const root = folder(filesOf(path.join(STORED, 'trash-1')));
  // Git keeps no times.
  fs.utimesSync(path.join(root, 'latest_checkpoint.txt'), 1e9, 1e9);
  expect(await undo(root)).toEqual({ undone: ['Point latest_checkpoint.txt at step_100.pt.'], runs: ['.'] });
  expect(contentsOf(root, { trash: true })).toEqual(contentsOf(folder({ 'latest_checkpoint.txt': 'step_2' })));
});

test('a version 1 report opens', async () => {
  const report = await readSavedReport({ path: path.join(STORED, 'report-1.json'), timeoutSeconds: 30 });
  const stored = JSON.parse(fs.readFileSync(path.join(STORED, 'report-1.json'), 'utf8'));
  const runs = stored.runs.map(({ writer, ...run }) => ({ ...run, framework: writer }));
  expect(report).toEqual({ ...stored, runs });
});

test('version 1 settings are kept whole through a change', () => {
  const text = fs.readFileSync(path.join(STORED, 'settings-1.json'), 'utf8');
  const file = path.join(folder({ 'settings.json': text }), 'settings.json');
  const settings = new SettingsFile(file);
  settings.change({ theme: 'light' });
  expect(settings.preferences).toMatchObject({
    quietSeconds: 120,
    watchMode: 'poll',
    excludes: ['wandb'],
    theme: 'light',
  });
  expect(JSON.parse(fs.readFileSync(file, 'utf8'))).toEqual({ ...JSON.parse(text), theme: 'light' });
});

test('an item of a version 1 report gets the cause that its sentence gives', async () => {
  const report = JSON.parse(fs.readFileSync(path.join(STORED, 'report-1.json'), 'utf8'));
  report.items[0].reason = 'All 4.0 kB are zeros: the data never reached the disk.';
  const root = folder({ 'report.json': JSON.stringify(report) });
  expect((await readSavedReport({ path: path.join(root, 'report.json'), timeoutSeconds: 30 })).items[0].cause).toBe(
    'zeros',
  );
});

test("a version 1 report's writer is its framework", async () => {
  const report = JSON.parse(fs.readFileSync(path.join(STORED, 'report-1.json'), 'utf8'));
  Object.assign(report.runs[0], { writer: 'Lightning', framework: undefined });
  const root = folder({ 'report.json': JSON.stringify(report) });
  const { runs } = await readSavedReport({ path: path.join(root, 'report.json'), timeoutSeconds: 30 });
  expect([runs[0].framework, 'writer' in runs[0]]).toEqual(['Lightning', false]);
});

test('a version 1 note still says that starting over was meant, and how often the job saves', async () => {
  const [job, again] = [training(), training({ seed: 1 })];
  const saves = { ...savesAt('step_#.pt', job.full, [300, 400]), 'step_100.pt': again.full(100) };
  const root = folder({ ...saves, ...filesOf(path.join(STORED, 'note-1')) });
  Object.keys(saves).forEach((name, index) => fs.utimesSync(path.join(root, name), 1e9, 1e9 + 3600 * index));
  expect((await scan(root)).run).toMatchObject({ events: [], resume: 'step_100.pt', job: { saveSeconds: 1800 } });
});
