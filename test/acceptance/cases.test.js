import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/folders.js';
import { run } from './commands.js';
import { judgeExplain, judgeFix, judgeLatest, judgePrune, judgeScan, judgeWords } from './judges.js';
import { at, differences, layOut, snapshot } from './trees.js';

/** CASES names one folder of cases to run in place of ours. */
const OURS = path.join(import.meta.dirname, 'cases');
const GROUPS = process.env.CASES
  ? [path.resolve(process.env.CASES)]
  : fs.readdirSync(OURS).map((name) => path.join(OURS, name));

const failureOf = ({ status, stderr }) => (status === 0 || status === 1 ? [] : [`exit ${status}: ${stderr}`]);

async function check(folder) {
  const spec = JSON.parse(fs.readFileSync(path.join(folder, 'case.json'), 'utf8'));
  const [home, cwd, faults] = [scratch(), scratch(), []];
  const note = (stage, found) => faults.push(...found.map((fault) => `${stage}: ${fault}`));
  const copy = (name) => {
    layOut(path.join(folder, 'tree'), spec, path.join(home, name));
    return path.join(home, name);
  };
  const root = copy('run');
  const before = snapshot(root);
  const command = (name, flags = [], input = '') => run([name, root, ...flags], { cwd, input });

  note('scan', judgeScan(await command('scan', ['--json']), { ...spec, nonFinite: undefined }));
  if (spec.says) note('scan', judgeWords(await command('scan'), spec.says));
  const { mayFlag, runs, nonFinite, explain } = spec;
  const deep = { status: { ...spec.status, ...spec.deep }, mayFlag, intact: { ...spec.intact, ...spec.deepIntact } };
  const resume = spec.deepResume ?? spec.resume;
  note('deep', judgeScan(await command('scan', ['--json', '--deep']), { ...deep, resume, runs }));
  if (nonFinite) note('values', judgeScan(await command('scan', ['--json', '--values']), { ...deep, nonFinite }));
  if (spec.latest) note('latest', judgeLatest(await command('latest'), root, spec));
  if (explain) note('explain', judgeExplain(await command('explain', ['--json'], at(root, explain.log)), explain));
  if (explain?.says) note('explain', judgeWords(await command('explain', [], at(root, explain.log)), explain.says));
  note('read-only commands wrote', differences(before, snapshot(root, { withTrash: true })));

  if (spec.prune) {
    const pruned = copy('pruned');
    const whole = snapshot(pruned);
    note(
      'prune',
      failureOf(await run(['prune', pruned, ...(spec.prune.flags ?? ['--keep-last', '1']), '--yes'], { cwd })),
    );
    note('prune', judgePrune(pruned, whole, spec.prune));
  }

  note('fix', failureOf(await command('fix', ['--yes', ...(spec.deep ? ['--deep'] : [])])));
  const verdicts = [spec.afterFix].flat().map((wanted) => judgeFix(root, before, wanted));
  note('fix', verdicts.find((found) => found.length === 0) ?? verdicts[0]);
  if (differences(before, snapshot(root)).length > 0) {
    await command('undo');
    note('undo', differences(before, snapshot(root)));
  }
  note('wrote to the current folder', fs.readdirSync(cwd));
  return faults;
}

for (const group of GROUPS) {
  describe(path.basename(group), () => {
    const names = fs.readdirSync(group).filter((name) => fs.existsSync(path.join(group, name, 'case.json')));
    test.for(names)('%s', async (name) => {
      expect(await check(path.join(group, name))).toEqual([]);
    });
  });
}
