import { allOf, sumOf } from '../../../app/model/collections';
import { Failure } from '../../../app/model/failure';
import { pathInside, ROOT } from '../../../app/model/files/paths';
import type { PruneResult } from '../../../app/model/results/changes';
import { hasRule, type RunPruning, type SaveFate } from '../../../app/model/results/prune';
import { REPORT_SCHEMA, roomOf } from '../../../app/model/report';
import { printableJson } from '../../../app/text/printable';
import { describeFreed, describeLinked } from '../../../app/text/space';
import { commandFor } from '../../../app/text/verdict/next-step';
import { countOf, formatBytes, formatNumber } from '../../../app/text/wording';
import type { Options } from '../program';
import { sameFolder } from '../same-folder';
import { HOW_TO_TRUST, paint, paragraph, print, table } from '../terminal';
import { withFolder } from '../with-folder';

/** A folder that pruning passes by. */
interface LeftAlone {
  path: string;
  reason: string;
}

type FateOf = (save: SaveFate) => string;

/** With more runs than this, the saves are only counted. */
const MOST_RUNS_IN_FULL = 3;
const HOW_TO_SEE_SAVES = "To see why each save stays or goes, give one run's folder, or add --json.";

function runLines({ path, saves }: RunPruning, fateOf: FateOf): string[] {
  const rows = saves.map((save) => [
    fateOf(save),
    pathInside(path, save.path) + (save.paths.length > 1 ? ` +${save.paths.length - 1}` : ''),
    save.step === undefined ? '' : formatNumber(save.step),
    formatBytes(save.diskBytes),
    save.reasons.join(' '),
  ]);
  return [...(path === ROOT ? [] : [paint(path, 'bold')]), ...table(['FATE', 'SAVE', 'STEP', 'SIZE', 'WHY'], rows), ''];
}

/** A row for each run and a total, with a column for each of `fates`. What is freed is that of the first. */
function totalLines(runs: RunPruning[], fateOf: FateOf, fates: string[]): string[] {
  const rowOf = (name: string, saves: SaveFate[]): string[] => {
    const sorted = fates.map((fate) => saves.filter((save) => fateOf(save) === fate));
    const freed = sumOf(sorted[0] ?? [], ({ freedBytes }) => freedBytes);
    return [name, ...[saves, ...sorted].map(({ length }) => formatNumber(length)), freed ? formatBytes(freed) : ''];
  };
  const total = rowOf(
    `Total of ${countOf(runs.length, 'run')}`,
    allOf(runs, ({ saves }) => saves),
  );
  const headings = ['RUN', 'SAVES', ...fates.map((fate) => fate.toUpperCase()), 'FREES'];
  return [...table(headings, [...runs.map(({ path, saves }) => rowOf(path, saves)), total]), ''];
}

function fateLines(runs: RunPruning[], leftAlone: LeftAlone[], fateOf: FateOf, fates: string[]): string[] {
  return [
    ...(runs.length > 1 ? totalLines(runs, fateOf, fates) : []),
    ...(runs.length > MOST_RUNS_IN_FULL ? paragraph(HOW_TO_SEE_SAVES, 0) : allOf(runs, (run) => runLines(run, fateOf))),
    ...leftAlone.flatMap(({ reason }) => paragraph(reason, 0)),
  ];
}

function previewLines(runs: RunPruning[], leftAlone: LeftAlone[], { trash }: Options<'prune'>): string[] {
  const going = allOf(runs, ({ saves }) => saves).filter(({ goes }) => goes);
  const fate = `${countOf(going.length, 'save')} would ${trash ? 'go to the trash' : 'be deleted for good'}`;
  const summary = `Nothing has been changed. With --yes, the saves that stay are deep-checked first, and then ${fate}. ${describeFreed(going)}`;
  return [
    ...fateLines(runs, leftAlone, ({ goes }) => (goes ? 'goes' : 'stays'), ['goes', 'stays']),
    ...paragraph(going.length > 0 ? summary : 'There is nothing to prune.', 0),
  ];
}

function resultLines(purge: string, result: PruneResult, leftAlone: LeftAlone[], trash: boolean): string[] {
  const { runs, outcomes, recovered, warning } = result;
  const done = outcomes.flatMap(({ fix, refusal }) => (refusal === undefined ? fix : []));
  const gone = new Set(allOf(done, ({ items }) => items));
  const begun = new Set(allOf(outcomes, ({ fix, unfinished }) => (unfinished ? fix.items : [])));
  const fateOf = ({ goes, path }: SaveFate): string =>
    !goes ? 'stays' : gone.has(path) ? 'pruned' : begun.has(path) ? 'stopped' : 'refused';
  const failures = outcomes.flatMap(({ refusal, unfinished }) => (unfinished ? 'stopped' : refusal ? 'refused' : []));
  const [count, bytes] = [countOf(done.length, 'save'), formatBytes(sumOf(done, roomOf))];
  const summary = trash
    ? `${count} went to the trash, where ${bytes} still counts against quota. "undo" takes this back. To free the space:`
    : `${count} (${bytes}) were deleted for good.`;
  const notes = [
    ...new Set(outcomes.map(({ refusal }) => refusal)),
    outcomes.length === 0 && 'There is nothing to prune.',
    trash &&
      outcomes.some(({ diskFull }) => diskFull) &&
      'There is no room for the trash. Free some space, or add --no-trash to delete for good.',
    outcomes.some(({ untrustedMount }) => untrustedMount) && HOW_TO_TRUST,
    warning,
    done.length > 0 && summary,
  ];
  return [
    ...recovered.flatMap((one) => paragraph(`Took back an interrupted fix: ${one}`, 0)),
    ...fateLines(runs, leftAlone, fateOf, ['pruned', 'stays', ...new Set(failures)]),
    ...notes.flatMap((note) => (note ? paragraph(note, 0) : [])),
    ...(done.length > 0 && trash ? [paint(`  ${purge}`)] : []),
  ];
}

export function prune(path: string, options: Options<'prune'>): Promise<number> {
  const { keepLast, keepEvery, keepBest, keepWithin, metric, mode, yes, trash, json } = options;
  const rules = { keepLast, keepEvery, keepBest, keepWithin, metric, mode };
  if (!keepBest && (metric ?? mode))
    throw new Failure('--metric and --mode say what is best, so they go with --keep-best.');
  if (!hasRule(rules))
    throw new Failure('Say what to keep, with --keep-last, --keep-every, --keep-best or --keep-within.');
  return withFolder(path, { ...options, changes: yes }, async ({ engine }) => {
    await engine.call('rescan');
    const leftAlone = (await engine.call('space')).flatMap(({ path: folder, linkedTo }) =>
      linkedTo === undefined ? [] : { path: folder, reason: describeLinked(folder, linkedTo) },
    );
    if (!yes) {
      const runs = await engine.call('previewPrune', { rules });
      print(
        json ? [printableJson({ schema: REPORT_SCHEMA, runs, leftAlone })] : previewLines(runs, leftAlone, options),
      );
      return 0;
    }
    const result = await engine.call('prune', { rules, forGood: !trash });
    print(
      json
        ? [printableJson({ schema: REPORT_SCHEMA, ...result, leftAlone })]
        : resultLines(commandFor('purge', sameFolder(path, options), '--yes'), result, leftAlone, trash),
    );
    return result.outcomes.some(({ refusal }) => refusal !== undefined) ? 1 : 0;
  });
}
