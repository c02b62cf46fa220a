import { posix } from 'node:path';
import { Failure } from '../../../app/model/failure';
import { isWithin, ROOT } from '../../../app/model/files/paths';
import { folderOf, type Report } from '../../../app/model/report';
import type { FixSelection } from '../../../app/model/results/changes';
import { printableJson } from '../../../app/text/printable';
import type { Options } from '../program';
import { print, warn } from '../terminal';
import { check, withFolder } from '../with-folder';
import { previewLines, resultLines, stillBroken } from './fix-output';

export function fix(path: string, options: Options<'fix'>): Promise<number> {
  return withFolder(path, { ...options, changes: options.yes }, async ({ engine, host, given }) => {
    await check(engine, options);
    const before = await engine.call('report');
    const backTo = options.backTo && pathOfSave(options.backTo, given, before);
    const selection = backTo
      ? { ids: [(await engine.call('planRollBack', { item: backTo })).id], backTo }
      : toSelection(options, before);
    if (options.shell) {
      process.stdout.write(await engine.call('script', selection));
      if (host !== undefined) warn(`These commands name paths on ${host}, so run them there.`);
    } else if (!options.yes) {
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
    else
      print([...resultLines(result, after, options), ...(after ? stillBroken(path, after, selection, options) : [])]);
    return result.outcomes.some(({ refusal }) => refusal !== undefined) ? 1 : 0;
  });
}

/** A save is given by its path inside PATH, or as the shell completes it. */
function pathOfSave(save: string, given: string, { root, items }: Report): string {
  const readings = [posix.normalize(save), posix.relative(given, save), posix.relative(root, save)].map((path) =>
    path.replace(/\/$/, ''),
  );
  const found = readings.find((path) => items.some((item) => item.path === path || item.loadedAs === path));
  if (!found) throw new Failure(`There is no save ${save}. "scan --all" lists them.`);
  return found;
}

function toSelection({ id: ids, run, only: kinds }: Options<'fix'>, { fixes, items, runs: all }: Report): FixSelection {
  const unknown = ids?.find((id) => !fixes.some((one) => one.id === id));
  if (unknown) throw new Failure(`There is no fix ${unknown}. Its files may have changed: list the fixes again.`);
  const isFolder = (name: string): boolean => items.some((item) => isWithin(folderOf(item), name));
  const runs = run
    ?.map((name) => name.replace(/^(\.\/)+|\/+$/g, '') || ROOT)
    .map((name) => (isFolder(name) ? name : (all.find((one) => one.name === name)?.path ?? name)));
  const absent = runs?.find((name) => !isFolder(name));
  if (absent) throw new Failure(`There is no run ${absent}. Give its path as "scan" prints it.`);
  return ids ? { ids } : { runs, kinds };
}
