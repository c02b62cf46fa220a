import type { FixResult } from '../../app/model/api';
import { sumOf } from '../../app/model/collections';
import { Failure } from '../../app/model/failure';
import { isWithin, parentPath, ROOT } from '../../app/model/paths';
import type { Fix, FixKind, Report, Run, Status } from '../../app/model/report';
import type { FixSelection } from '../../app/session/verify-fixes';
import { printableJson } from '../../app/text/printable';
import { STALE_LISTINGS } from '../../app/text/space';
import { countOf, formatBytes } from '../../app/text/wording';
import type { ReadOptions } from '../window-options';
import { HOW_TO_TRUST, paint, paragraph, print } from './terminal';
import { check, withFolder } from './with-folder';

interface FixOptions extends ReadOptions {
  deep?: boolean;
  values?: boolean;
  yes?: boolean;
  trash: boolean;
  run?: string[];
  only?: FixKind[];
  id?: string[];
  shell?: boolean;
  json?: boolean;
}

export function fix(path: string, options: FixOptions): Promise<number> {
  return withFolder(path, { ...options, changes: options.yes }, async ({ engine }) => {
    await check(engine, options);
    const before = await engine.call('report');
    const selection = toSelection(options, before);
    if (options.shell) process.stdout.write(await engine.call('script', selection));
    else if (!options.yes) {
      const plan = await engine.call('plan', selection);
      print(
        options.json
          ? [
              printableJson({
                schema: before.schema,
                fixes: plan,
                offered: before.fixes.filter(({ recommended }) => !recommended),
              }),
            ]
          : previewLines(plan, before, options),
      );
    }
    if (!options.yes) return 0;

    const result = await engine.call('fix', { selection, forGood: !options.trash });
    // What was done is told even if the engine or the storage has gone since.
    const isCutShort = result.outcomes.some(({ mountDown }) => mountDown);
    const after = isCutShort ? undefined : await engine.call('report').catch(() => undefined);
    if (options.json) print([printableJson({ schema: before.schema, ...result, runs: after?.runs ?? [] })]);
    else print(resultLines(result, after, options));
    return result.outcomes.some(({ refusal }) => refusal !== undefined) ? 1 : 0;
  });
}

function toSelection({ id: ids, run, only: kinds }: FixOptions, { fixes, items }: Report): FixSelection {
  const unknown = ids?.find((id) => !fixes.some((one) => one.id === id));
  if (unknown) throw new Failure(`There is no fix ${unknown}. Its files may have changed: list the fixes again.`);
  const runs = run?.map((name) => name.replace(/^(\.\/)+|\/+$/g, '') || ROOT);
  const absent = runs?.find((name) => !items.some((item) => isWithin(parentPath(item.partOf ?? item.path), name)));
  if (absent) throw new Failure(`There is no run ${absent}. Give its path as "scan" prints it.`);
  return ids ? { ids } : { runs, kinds };
}

function summaryOf({ summary, summaryForGood = summary, folder }: Fix, { trash }: FixOptions): string {
  const worded = trash ? summary : summaryForGood;
  return folder === ROOT ? worded : `${folder}: ${worded}`;
}

function previewLines(plan: Fix[], { fixes, items, runs, storage }: Report, options: FixOptions): string[] {
  const lines = plan.length === 0 ? ['No fix is recommended.'] : [paint('These fixes would be applied:', 'bold')];
  lines.push(...plan.flatMap((one) => paragraph(summaryOf(one, options), 2)));
  const offered = options.id || options.run || options.only ? [] : fixes.filter(({ recommended }) => !recommended);
  if (offered.length > 0) lines.push('', paint('These are only offered. To apply one, add --id ID --yes:', 'bold'));
  for (const one of offered)
    lines.push(...paragraph(`${one.id}  ${summaryOf(one, options)}`, 2), ...paragraph(one.caution ?? '', 20, 'dim'));
  if (plan.length > 0) {
    const bytes = formatBytes(sumOf(plan, (one) => one.bytes));
    const fate = options.trash
      ? `${bytes} would go to the trash, and "undo" brings it back`
      : `${bytes} would be deleted for good`;
    lines.push('', `Nothing has been changed. Add --yes to apply: ${fate}.`);
    if (storage?.freshListings === false && !options.trustMount) lines.push(`${STALE_LISTINGS} ${HOW_TO_TRUST}`);
  }
  if (options.trash) lines.push(...trashWarnings(runs));
  return [...lines, ...leftAlone(items)];
}

function trashWarnings(runs: Run[]): string[] {
  return runs.flatMap(({ path, trashWarning }) =>
    trashWarning ? paragraph(`${path === ROOT ? '' : `${path}: `}${trashWarning}`, 0, 'yellow') : [],
  );
}

function leftAlone(items: Report['items']): string[] {
  const count = (wanted: Status): number => items.filter(({ status, partOf }) => status === wanted && !partOf).length;
  const [writing, unreadable] = [count('writing'), count('unreadable')];
  return [
    writing > 0 &&
      `Left alone: ${countOf(writing, 'item')} that may still be being written. If the job is dead, add --quiet-for 0.`,
    unreadable > 0 && `Left alone: ${countOf(unreadable, 'item')} that could not be checked. "scan" says why.`,
  ].filter((line) => line !== false);
}

function resultLines({ outcomes, recovered }: FixResult, after: Report | undefined, options: FixOptions): string[] {
  const { runs = [], items = [] } = after ?? {};
  const lines = recovered.flatMap((summary) => paragraph(`Took back an interrupted fix: ${summary}`, 0));
  const [tried, skipped] = [outcomes.filter(({ notBegun }) => !notBegun), outcomes.filter(({ notBegun }) => notBegun)];
  for (const [index, { fix: one, refusal, unfinished }] of tried.entries()) {
    const label = refusal ? paint(unfinished ? 'Stopped' : 'Refused', 'red') : paint('Done   ', 'green');
    lines.push(`${label}  ${paint(summaryOf(one, options))}`);
    if (refusal && refusal !== tried[index + 1]?.refusal) lines.push(...paragraph(refusal, 9));
  }
  if (skipped[0]) lines.push(paint(`Left     ${countOf(skipped.length, 'fix', 'fixes')}. ${skipped[0].refusal}`));
  if (outcomes.length === 0) lines.push('No fix is recommended.');

  const done = outcomes.filter(({ refusal }) => !refusal).map((outcome) => outcome.fix);
  const bytes = formatBytes(sumOf(done, (one) => one.bytes));
  if (done.length > 0) {
    lines.push(
      '',
      options.trash
        ? `${bytes} went to the trash, where it still counts against quota. "undo" takes this back; "purge" frees the space.`
        : `${bytes} were deleted for good.`,
    );
  }
  if (options.trash && outcomes.some(({ diskFull }) => diskFull)) {
    lines.push('There is no room for the trash. Free some space, or add --no-trash to delete for good.');
  }
  if (outcomes.some(({ untrustedMount }) => untrustedMount)) lines.push(...paragraph(HOW_TO_TRUST, 0));
  const folders = new Set(tried.map((outcome) => outcome.fix.folder));
  const mended = runs.filter((run) => folders.has(run.path));
  for (const { path, restart } of mended) {
    lines.push(...paragraph(`${path === ROOT ? '' : `${path}: `}${restart.summary}`, 0, 'bold'));
  }
  return [...lines, ...(options.trash ? trashWarnings(mended) : []), ...leftAlone(items)];
}
