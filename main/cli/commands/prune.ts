import { allOf, sumOf } from '../../../app/model/collections';
import { Failure } from '../../../app/model/failure';
import { pathInside, ROOT } from '../../../app/model/files/paths';
import type { PruneResult } from '../../../app/model/protocol/api';
import { hasRule, type PruneRules, type RunPruning, type SaveFate } from '../../../app/model/prune';
import { REPORT_SCHEMA, roomOf } from '../../../app/model/report';
import { printableJson } from '../../../app/text/printable';
import { describeFreed } from '../../../app/text/space';
import { countOf, formatBytes, formatNumber } from '../../../app/text/wording';
import type { ReadOptions } from '../../window-options';
import { sameFolder } from '../same-folder';
import { HOW_TO_TRUST, paint, paragraph, print, table } from '../terminal';
import { withFolder } from '../with-folder';

interface PruneOptions extends ReadOptions, PruneRules {
  yes?: boolean;
  trash: boolean;
  json?: boolean;
}

function runLines({ path, saves }: RunPruning, fateOf: (save: SaveFate) => string): string[] {
  const rows = saves.map((save) => [
    fateOf(save),
    pathInside(path, save.path) + (save.paths.length > 1 ? ` +${save.paths.length - 1}` : ''),
    save.step === undefined ? '' : formatNumber(save.step),
    formatBytes(save.diskBytes),
    save.reasons.join(' '),
  ]);
  return [...(path === ROOT ? [] : [paint(path, 'bold')]), ...table(['FATE', 'SAVE', 'STEP', 'SIZE', 'WHY'], rows), ''];
}

function previewLines(runs: RunPruning[], { trash }: PruneOptions): string[] {
  const going = allOf(runs, ({ saves }) => saves).filter(({ goes }) => goes);
  const fate = `${countOf(going.length, 'save')} would ${trash ? 'go to the trash' : 'be deleted for good'}`;
  const summary = `Nothing has been changed. With --yes, the saves that stay are deep-checked first, and then ${fate}. ${describeFreed(going)}`;
  return [
    ...allOf(runs, (run) => runLines(run, ({ goes }) => (goes ? 'goes' : 'stays'))),
    ...paragraph(going.length > 0 ? summary : 'There is nothing to prune.', 0),
  ];
}

function resultLines(target: string, { runs, outcomes, recovered, warning }: PruneResult, trash: boolean): string[] {
  const done = outcomes.flatMap(({ fix, refusal }) => (refusal === undefined ? fix : []));
  const gone = new Set(allOf(done, ({ items }) => items));
  const fateOf = (save: SaveFate): string => (!save.goes ? 'stays' : gone.has(save.path) ? 'pruned' : 'refused');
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
    ...allOf(runs, (run) => runLines(run, fateOf)),
    ...notes.flatMap((note) => (note ? paragraph(note, 0) : [])),
    ...(done.length > 0 && trash ? [paint(`  ckpt-triage purge ${target} --yes`)] : []),
  ];
}

export function prune(path: string, options: PruneOptions): Promise<number> {
  const { keepLast, keepEvery, keepBest, keepWithin, metric, mode, yes, trash, json } = options;
  const rules = { keepLast, keepEvery, keepBest, keepWithin, metric, mode };
  if (!keepBest && (metric ?? mode))
    throw new Failure('--metric and --mode say what is best, so they go with --keep-best.');
  if (!hasRule(rules))
    throw new Failure('Say what to keep, with --keep-last, --keep-every, --keep-best or --keep-within.');
  return withFolder(path, { ...options, changes: yes }, async ({ engine }) => {
    await engine.call('rescan');
    if (!yes) {
      const runs = await engine.call('previewPrune', { rules });
      print(json ? [printableJson({ schema: REPORT_SCHEMA, runs })] : previewLines(runs, options));
      return 0;
    }
    const result = await engine.call('prune', { rules, forGood: !trash });
    print(
      json
        ? [printableJson({ schema: REPORT_SCHEMA, ...result })]
        : resultLines(sameFolder(path, options), result, trash),
    );
    return result.outcomes.some(({ refusal }) => refusal !== undefined) ? 1 : 0;
  });
}
