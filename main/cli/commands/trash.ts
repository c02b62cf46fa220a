import { groupBy, sumOf } from '../../../app/model/collections';
import { Failure } from '../../../app/model/failure';
import type { TrashItem } from '../../../app/model/results/changes';
import { roomOf } from '../../../app/model/report';
import { countOf, formatAge, formatBytes, formatNumber } from '../../../app/text/wording';
import type { Options } from '../program';
import { HOW_TO_TRUST, paint, paragraph, print } from '../terminal';
import { withFolder } from '../with-folder';

const MOST_KEPT_LISTED = 10;
const HOW_TO_DELETE = 'To delete such an item all the same, run "purge --id ID --yes". "undo --id ID" puts it back.';

const totalOf = (items: TrashItem[]): string =>
  `${countOf(items.length, 'item')} (${formatBytes(sumOf(items, roomOf))})`;

function itemLine(item: TrashItem): string {
  const { id, from, path, time, by } = item;
  const facts = [formatBytes(roomOf(item)), time && `trashed ${formatAge(time, Date.now())}`, by && `by ${by}`];
  return `${paint(id, 'dim')}  ${paint(from ?? path)}  ${paint(facts.filter(Boolean).join(', '), 'dim')}`;
}

/** What stays in the trash, under each reason. */
function keptLines(items: TrashItem[]): string[] {
  return [...groupBy(items, ({ kept }) => kept)].flatMap(([reason, own]) => [
    ...paragraph(`Kept ${totalOf(own)}. ${reason}`, 0),
    ...own.slice(0, MOST_KEPT_LISTED).map((item) => `  ${itemLine(item)}`),
    ...(own.length > MOST_KEPT_LISTED ? [`  and ${formatNumber(own.length - MOST_KEPT_LISTED)} more`] : []),
  ]);
}

export function purge(path: string, options: Options<'purge'>): Promise<number> {
  return withFolder(path, { ...options, changes: options.yes }, async ({ engine }) => {
    const all = options.yes && !options.id ? [] : await engine.call('listTrash');
    const absent = options.id?.find((id) => !all.some((item) => item.id === id));
    if (absent) throw new Failure(`There is no item ${absent} in the trash. "purge" lists what is there.`);
    if (options.yes) {
      const { purged, left, untrustedMount } = await engine.call('purge', { only: options.id });
      if (purged.length > 0) print([`Deleted ${totalOf(purged)} for good.`]);
      else print([left.length === 0 ? 'The trash is empty.' : 'Nothing was deleted.']);
      print([...keptLines(left), ...(untrustedMount ? paragraph(HOW_TO_TRUST, 0) : [])]);
      if (left.some(({ isSpared }) => isSpared)) print(paragraph(HOW_TO_DELETE, 0));
      return left.every(({ isSpared }) => isSpared) ? 0 : 1;
    }
    const items = options.id
      ? all
          .filter(({ id }) => options.id?.includes(id))
          .map((item) => (item.isSpared ? { ...item, kept: undefined } : item))
      : all;
    const [removable, spared] = [
      items.filter(({ kept }) => !kept),
      items.filter(({ kept, isSpared }) => kept && isSpared),
    ];
    if (items.length === 0) print(['The trash is empty.']);
    else {
      print([
        ...items.flatMap((item) => [itemLine(item), ...(item.kept ? paragraph(`Will be kept. ${item.kept}`, 18) : [])]),
        '',
        removable.length === 0
          ? `None of this ${spared.length > 0 ? 'goes when the trash is emptied' : 'can be deleted from here'}.`
          : `The trash holds ${totalOf(removable)}, which still counts against quota.`,
        ...(removable.length > 0 ? ['Add --yes to delete it for good. "undo --id ID" puts one item back.'] : []),
        ...(spared.length > 0 ? paragraph(HOW_TO_DELETE, 0) : []),
      ]);
    }
    return 0;
  });
}
