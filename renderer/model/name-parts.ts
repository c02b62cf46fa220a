import { groupBy } from '../../app/model/collections';

export interface NamePart {
  text: string;
  /** It tells the name from others that begin alike, so it is the last to give way. */
  tells: boolean;
}

/** Names that begin with this many of the same characters are taken for one sweep's. */
const SAME_START = 6;

const wordsOf = (name: string): string[] => name.split(/(?<=[-_/, ])/);
const bare = (word: string): string => word.replace(/[-_/, ]$/, '');

/** Cuts each name of a sweep into what most of the sweep shares and what it does not. Other names are left out. */
export function partNames(names: string[]): Map<string, NamePart[]> {
  const sweeps = [...groupBy(new Set(names), (name) => name.slice(0, SAME_START)).values()];
  const partSweep = (sweep: string[]): [string, NamePart[]][] => {
    const having = groupBy(
      sweep.flatMap((name) => [...new Set(wordsOf(name).map(bare))]),
      (word) => word,
    );
    return sweep.map((name) => {
      const parts: NamePart[] = [];
      for (const text of wordsOf(name)) {
        const [last, tells] = [parts.at(-1), (having.get(bare(text))?.length ?? 0) < 0.9 * sweep.length];
        if (last?.tells === tells) last.text += text;
        else parts.push({ text, tells });
      }
      return [name, parts];
    });
  };
  return new Map(sweeps.filter(({ length }) => length > 1).flatMap(partSweep));
}
