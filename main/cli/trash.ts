import type { TrashItem } from '../../app/api';
import { sumOf } from '../../app/collections';
import { countOf, formatAge, formatBytes } from '../../app/text/wording';
import type { ReadOptions } from '../window-options';
import { paint, paragraph, print, warn } from './terminal';
import { withFolder } from './with-folder';

export function undo(path: string, options: ReadOptions & { id?: string }): Promise<number> {
  return withFolder(path, options, async ({ engine }) => {
    if (options.id !== undefined) {
      print([paint(`Put back ${await engine.call('putBack', { id: options.id })}.`)]);
      return 0;
    }
    const { undone, refusal } = await engine.call('undo', {});
    print(undone.flatMap((summary) => paragraph(`Undone: ${summary}`, 0)));
    if (refusal) warn(refusal);
    else if (undone.length === 0) print(['There is nothing to undo.']);
    return refusal ? 1 : 0;
  });
}

const totalOf = (items: TrashItem[]): string =>
  `${countOf(items.length, 'item')} (${formatBytes(sumOf(items, ({ bytes }) => bytes))})`;

export function purge(path: string, options: ReadOptions & { yes?: boolean }): Promise<number> {
  return withFolder(path, options, async ({ engine }) => {
    if (options.yes) {
      const purged = await engine.call('emptyTrash', {});
      print([purged.length === 0 ? 'The trash is empty.' : `Deleted ${totalOf(purged)} for good.`]);
      return 0;
    }
    const items = await engine.call('listTrash');
    if (items.length === 0) print(['The trash is empty.']);
    else {
      print([
        ...items.map(({ id, from, path, bytes, time, by }) => {
          const facts = [formatBytes(bytes), time && `trashed ${formatAge(time, Date.now())}`, by && `by ${by}`];
          return `${paint(id, 'dim')}  ${paint(from ?? path)}  ${paint(facts.filter(Boolean).join(', '), 'dim')}`;
        }),
        '',
        `The trash holds ${totalOf(items)}, which still counts against quota.`,
        'Add --yes to delete it for good. "undo --id ID" puts one item back.',
      ]);
    }
    return 0;
  });
}
