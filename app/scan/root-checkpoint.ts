import { ROOT } from '../model/files/paths';
import { toFix, type Triage } from '../triage/triage';

/** The path under the root, for a path under its parent. Nothing for what lies beside the root. */
export function belowRoot(path: string, rootName: string): string | undefined {
  if (path === rootName) return ROOT;
  return path.startsWith(`${rootName}/`) ? path.slice(rootName.length + 1) : undefined;
}

/**
 * The opened folder is itself a checkpoint. It was judged under its own name, as if from its parent, so its paths are
 * made relative to itself. A fix that would move the folder, or touch anything beside it, is dropped.
 */
export function rebaseOnRoot(triage: Triage, rootName: string): Triage {
  const inside = (path: string): boolean => path.startsWith(`${rootName}/`);
  const rebase = (path: string): string => belowRoot(path, rootName) ?? `../${path}`;
  const rebaseOrNull = (path: string | null): string | null => path && rebase(path);
  const plan = triage.plan
    .filter(({ steps }) => steps.length > 0 && steps.every((step) => 'name' in step && inside(step.name)))
    .map((fix) => ({
      ...fix,
      items: fix.items.map(rebase),
      fills: fix.fills?.map(rebase),
      steps: fix.steps.map((step) => ({
        ...step,
        ...('name' in step && { name: rebase(step.name) }),
        ...('to' in step && { to: rebase(step.to) }),
      })),
      reliesOn: fix.reliesOn.map((reliance) => ({ ...reliance, name: rebase(reliance.name) })),
    }));
  const { run, items } = triage.report;
  const report = {
    path: ROOT,
    run: run && {
      ...run,
      resume: rebaseOrNull(run.resume),
      latest: rebaseOrNull(run.latest),
      events: run.events?.map((event) => ({ ...event, save: rebase(event.save) })),
      restart: { ...run.restart, picks: rebaseOrNull(run.restart.picks) },
    },
    items: items.map((item) => ({ ...item, path: rebase(item.path), partOf: item.partOf && rebase(item.partOf) })),
    fixes: plan.map(toFix),
  };
  return { ...triage, plan, report };
}
