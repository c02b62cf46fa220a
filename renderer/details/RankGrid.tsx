import { useMemo, type ReactNode } from 'react';
import { groupBy } from '../../app/model/collections';
import { STATUSES, type FolderReport, type Item } from '../../app/model/report';
import { countOf, formatNumber } from '../../app/text/wording';
import { toneOf } from '../parts/marks';
import { goTo } from '../state/store';

/** Past this, only the ranks that are not healthy are drawn. */
const MOST_DRAWN = 512;

export function RankGrid({ item, folder }: { item: Item; folder: FolderReport }): ReactNode {
  const owner = item.partOf ?? item.path;
  const ranks = useMemo(() => {
    const parts = folder.items.filter(({ partOf, rank }) => partOf === owner && rank !== undefined);
    parts.sort((a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status));
    // Each rank shows as its worst file.
    const worst = [...groupBy(parts, ({ rank }) => rank).values()].flatMap(([first]) => first ?? []);
    return worst.sort((a, b) => (a.rank ?? '').localeCompare(b.rank ?? '', 'en', { numeric: true }));
  }, [folder.items, owner]);
  if (ranks.length < 2) return null;
  const bad = ranks.filter(({ status }) => status !== 'healthy');
  return (
    <section aria-label="Ranks">
      <h3>
        {formatNumber(ranks.length - bad.length)} of {countOf(ranks.length, 'rank')} whole
      </h3>
      <div className="ranks">
        {(ranks.length > MOST_DRAWN ? bad.slice(0, MOST_DRAWN) : ranks).map(({ path, rank, status }, index) => (
          <button
            key={path}
            className={`${toneOf(status)} ${status}`}
            title={status}
            // A thousand ranks are one stop for the Tab key. The list has a row for each.
            tabIndex={index === 0 ? 0 : -1}
            aria-label={`Rank ${rank}: ${status}`}
            aria-pressed={path === item.path}
            onClick={() => goTo(folder.path, path)}
          >
            {rank}
          </button>
        ))}
      </div>
    </section>
  );
}
