import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fix, scan } from '../support/engine.js';
import { date } from '../support/folders.js';
import { layOut, projects } from '../support/inputs/made-up-projects.js';

const SETTINGS = { seed: Number(process.env.PROPERTY_SEED ?? 14), numRuns: Number(process.env.PROPERTY_RUNS ?? 120) };

/** The names that the report gives as resume points: one for each series. */
const resumePointsOf = ({ series = [], resume }) =>
  (series.length > 0 ? series.map((one) => one.resume) : [resume]).map((one) => one && path.basename(one));

function expectResumePoints(run, saves) {
  const points = resumePointsOf(run);
  expect(saves.map(({ names }) => names.find((name) => points.includes(name)) ?? `not in ${points}`)).toEqual(
    saves.map(({ names }) => expect.toBeOneOf(names)),
  );
}

/** Leaves a save as a job does that is killed inside one of its files. An empty marker is then not yet there. */
function kill(folder, { files, secondsAgo }, index, share) {
  files.slice(index).forEach(([name, bytes], later) => {
    const file = path.join(folder, name);
    if (later > 0 || bytes.length === 0) fs.rmSync(file);
    else fs.truncateSync(file, Math.floor(bytes.length * share));
    for (let dated = file; dated !== folder; dated = path.dirname(dated))
      if (fs.existsSync(dated)) date(dated, secondsAgo - index);
  });
}

test('a healthy project has its runs and nothing else, no problem and no recommended fix', async () => {
  const property = fc.asyncProperty(projects, async (project) => {
    const { root, runs } = layOut(project);
    const report = await scan(root);
    expect(report.problems).toEqual({});
    expect(report.fixes.filter(({ recommended }) => recommended)).toEqual([]);
    expect(report.runs.map((run) => run.path)).toEqual(runs.map((run) => run.path));
    runs.forEach(({ series }, index) =>
      expectResumePoints(
        report.runs[index],
        series.map((saves) => saves.at(-1)),
      ),
    );
  });
  await fc.assert(property, SETTINGS);
});

test('with the newest save cut short anywhere, the one before is resumed, and a fix harms no other', async () => {
  const moment = fc.record({ file: fc.nat(11), share: fc.constantFrom(0, 0.02, 0.5, 0.99) });
  const property = fc.asyncProperty(projects, moment, async (project, { file, share }) => {
    const { root, runs } = layOut(project);
    const [{ path: place, series }] = runs;
    const [own, ...others] = series;
    const [folder, newest] = [path.join(root, place), own.at(-1)];
    if (newest.evaluation) fs.rmSync(path.join(folder, newest.evaluation));
    kill(folder, newest, file % newest.files.length, share);
    const expected = [own.at(-2), ...others.map((saves) => saves.at(-1))];

    const { run } = await scan(root);
    expect(run.state).not.toBe('ready');
    expectResumePoints(run, expected);

    await fix(root);
    const kept = runs.flatMap((one) =>
      one.series
        .flat()
        .flatMap((save) => (save === newest ? [] : save.files.map(([name]) => path.join(root, one.path, name)))),
    );
    expect(kept.filter((one) => !fs.existsSync(one))).toEqual([]);
    expectResumePoints((await scan(root)).run, expected);
  });
  await fc.assert(property, SETTINGS);
});
