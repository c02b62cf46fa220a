import { posix } from 'node:path';
import { Failure, Refusal } from '../../../app/model/failure';
import { baseName, isWithin, ROOT } from '../../../app/model/files/paths';
import { folderOf, type Report } from '../../../app/model/report';
import type { FixSelection } from '../../../app/model/results/changes';
import { printableJson } from '../../../app/text/printable';
import { sentences } from '../../../app/text/wording';
import type { Options } from '../program';
import { print, warn } from '../terminal';
import { check, withFolder } from '../with-folder';
import { previewLines, resultLines, stillBroken } from './fix-output';

export function fix(path: string, options: Options<'fix'>): Promise<number> {
  return withFolder(path, { ...options, changes: options.yes }, async ({ engine, host, given }) => {
    await check(engine, options);
    const before = await engine.call('report');
    const backTo = options.backTo && pathOfSave(options.backTo, given, before);
    const refuse = (error: unknown): never => {
      throw error instanceof Refusal ? new Refusal(sentences(error.message, describeWait(before))) : error;
    };
    const selection = backTo
      ? { ids: [(await engine.call('planRollBack', { item: backTo }).catch(refuse)).id], backTo }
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

/** A fix is withheld within the quiet period, so that may be why one is refused or not found. */
const describeWait = ({ runs }: Pick<Report, 'runs'>): string | false =>
  runs.some(({ job }) => job?.savedLately) && 'If the job is dead, add --quiet-for 0.';

/** A save is given by its path inside PATH, as the shell completes it, or by a name that only it has. */
function pathOfSave(save: string, given: string, { root, items }: Report): string {
  const readings = [posix.normalize(save), posix.relative(given, save), posix.relative(root, save)].map((path) =>
    path.replace(/\/$/, ''),
  );
  const paths = items.flatMap(({ path, loadedAs }) => [path, loadedAs ?? path]);
  const [named, other] = new Set(paths.filter((path) => baseName(path) === readings[0]));
  const found = readings.find((path) => paths.includes(path)) ?? (other ? undefined : named);
  if (other && !found) throw new Failure(`Several saves are called ${save}. Give its path, such as ${named}.`);
  if (!found) throw new Failure(`There is no save ${save}. "scan --all" lists them.`);
  return found;
}

function toSelection({ id: ids, run, only: kinds }: Options<'fix'>, { fixes, items, runs: all }: Report): FixSelection {
  const unknown = ids?.find((id) => !fixes.some((one) => one.id === id));
  const hint = describeWait({ runs: all }) || 'Its files may have changed: list the fixes again.';
  if (unknown) throw new Failure(`There is no fix ${unknown}. ${hint}`);
  const isFolder = (name: string): boolean => items.some((item) => isWithin(folderOf(item), name));
  const runs = run
    ?.map((name) => name.replace(/^(\.\/)+|\/+$/g, '') || ROOT)
    .map((name) => (isFolder(name) ? name : (all.find((one) => one.name === name)?.path ?? name)));
  const absent = runs?.find((name) => !isFolder(name));
  if (absent) throw new Failure(`There is no run ${absent}. Give its path as "scan" prints it.`);
  return ids ? { ids } : { runs, kinds };
}
