import { matchesGlob } from '../layout/globs';
import { groupBy } from '../model/collections';
import type { RunConfig } from '../model/run-config';

const RANK_NUMBER = /(?<![a-z])rank[-_]?(\d+)/i;

/** The "ranks" that no set of processes has, such as LoRA's 8 and 16, by the names that carry them. */
function findOddRanks(names: string[]): Map<string, string> {
  const rankOf = (name: string): number => Number(RANK_NUMBER.exec(name)?.[1]);
  const ranked = names.filter((name) => RANK_NUMBER.test(name));
  const odd = [...groupBy(ranked, (name) => name.replace(/\d+/g, '#')).values()].filter((alike) => {
    const ranks = new Set(alike.map(rankOf));
    // Ranks 2 and 3 may be what one node's own disk holds.
    const isContiguous = Math.max(...ranks) - Math.min(...ranks) === ranks.size - 1;
    return !ranks.has(0) && !isContiguous;
  });
  return new Map(odd.flat().map((name) => [name, `rank${rankOf(name)}`]));
}

/** What puts a file in a series of its own where its name alone would not: the user's word, or its neighbours' names. */
export function seriesTags(names: string[], { series }: RunConfig): (name: string) => string | undefined {
  const oddRanks = findOddRanks(names);
  return (name) => series?.find((glob) => matchesGlob(name, glob)) ?? oddRanks.get(name);
}
