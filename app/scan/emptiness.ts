import { parentPath, ROOT } from '../model/files/paths';
import { listOf, sentences } from '../text/wording';
import type { Excludes } from './excludes';
import type { Scanner } from './scanner';

/** If a scan has found nothing, what may be hiding the checkpoints. */
export function explainEmptiness({ folders }: Scanner, { skipped }: Excludes, file?: string): string | undefined {
  const all = [...folders.values()];
  if (all.some(({ triage }) => triage.report.items.length > 0)) return undefined;
  if (file !== undefined) return `${file} is neither a checkpoint nor a report that was saved as JSON.`;
  const empty = all.filter(({ path, isEmpty }) => isEmpty && parentPath(path) === ROOT).map(({ path }) => path);
  const which = empty.includes(ROOT) ? 'The folder is' : `${listOf(empty)} ${empty.length === 1 ? 'is' : 'are'}`;
  const text = sentences(
    skipped.size > 0 && `An exclude may be why: it skips ${listOf([...skipped])}.`,
    empty.length > 0 && `${which} empty. If that is a mount point, its storage may not be mounted.`,
  );
  return text || undefined;
}
