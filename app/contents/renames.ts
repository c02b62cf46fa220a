import { greatest, groupBy } from '../model/collections';
import { Refusal } from '../model/failure';
import type { Rename } from '../model/results/inspection';

/** Renames of tensors' keys: reading them, applying them, and finding those that pair two sets of keys off. */

/** A model that was compiled layer by layer needs one for each layer. */
const MOST_RENAMES = 256;
const MOST_CANDIDATES = 200;

export function parseRename(text: string): Rename {
  const at = text.indexOf('=');
  if (at < 0) throw new Refusal(`"${text}" is no rename. Give OLD=NEW, such as module.= to take "module." out.`);
  return { old: text.slice(0, at) || '^', new: text.slice(at + 1) };
}

export const spellRename = ({ old, new: text }: Rename): string => `${old}=${text}`;

export function applyRename(key: string, { old, new: text }: Rename): string {
  if (!old.startsWith('^')) return key.split(old).join(text);
  return key.startsWith(old.slice(1)) ? text + key.slice(old.length - 1) : key;
}

export const applyRenames = (key: string, renames: Rename[]): string => renames.reduce(applyRename, key);

const dotted = (names: string[]): string => names.map((name) => `${name}.`).join('');

/** The renames that would make one key the other, by what stands before or between the names that they share. */
function candidatesFor(from: string, to: string): Rename[] {
  const [a, b] = [from.split('.'), to.split('.')];
  let [head, tail] = [0, 0];
  while (tail < Math.min(a.length, b.length) && a.at(-tail - 1) === b.at(-tail - 1)) tail++;
  while (head + tail < Math.min(a.length, b.length) && a[head] === b[head]) head++;
  const [start, old, text] = [a.slice(0, head), a.slice(head, -tail), b.slice(head, -tail)];
  // `fc.weight` and `head.weight`, or layers 1 and 2, are other layers and not one layer in another wrapper.
  const isSwap = old.length > 0 && text.length > 0;
  if (tail === 0 || [...old, ...text].some((name) => /^\d+$/.test(name) && (isSwap || head > 0))) return [];
  const anchored = { old: `^${dotted([...start, ...old])}`, new: dotted([...start, ...text]) };
  if (!isSwap) return text.length > 0 ? [anchored] : [{ old: dotted(old), new: '' }, anchored];
  // A wrapper in several places, as `a.wrap.b.wrap.weight` has it.
  const wrappers = [...new Set(old)].filter((name) => !b.includes(name)).map((name) => ({ old: `${name}.`, new: '' }));
  const isEnough = applyRenames(from, wrappers) === to;
  return isEnough ? wrappers : tail > 1 && head === 0 ? [anchored] : [];
}

export interface Pairing {
  renames: Rename[];
  /** From each key that is paired off to its partner. */
  pairs: Map<string, string>;
  /** Another first rename that would do as well, as where a save holds a student and its teacher. */
  rival?: Rename;
}

/** Finds renames that turn keys of `spare` into those of `wanted`, and leave those of `fixed` alone. */
export function pairOff(spare: string[], wanted: string[], fixed: string[] = []): Pairing {
  const pairing: Pairing = { renames: [], pairs: new Map() };
  const [left, open] = [new Map(spare.map((key) => [key, key])), new Set(wanted)];
  const settled = [...fixed];
  const lastName = (key: string): string => key.slice(key.lastIndexOf('.') + 1);
  const scoreOf = (renames: Rename[]): number => {
    if (settled.some((key) => applyRenames(key, renames) !== key)) return 0;
    return new Set([...left.values()].map((key) => applyRenames(key, renames)).filter((key) => open.has(key))).size;
  };
  // The longest key has the most to be told by.
  const targets = wanted.toSorted((a, b) => b.split('.').length - a.split('.').length);
  for (let misses = 0; misses < MOST_RENAMES / 8 && pairing.renames.length < MOST_RENAMES && left.size > 0;) {
    const target = targets.shift();
    if (target === undefined) break;
    if (!open.has(target)) continue;
    const alike = groupBy(left.values(), lastName).get(lastName(target)) ?? [];
    const ways = alike.flatMap((key) => {
      const own = candidatesFor(key, target);
      return own.length > 1 && own.every((one) => applyRename(key, one) !== target) ? [own] : own.map((one) => [one]);
    });
    const scored = [...new Map(ways.map((way) => [way.map(spellRename).join(), way])).values()]
      .sort((a, b) => JSON.stringify(a).length - JSON.stringify(b).length)
      .slice(0, MOST_CANDIDATES)
      .map((renames) => ({ renames, score: scoreOf(renames) }));
    const best = greatest(scored, (a, b) => a.score - b.score);
    if (!best?.score) {
      misses++;
      continue;
    }
    const bare = ({ renames }: typeof best): string | undefined => renames[0]?.old.replace(/^\^/, '');
    if (pairing.renames.length === 0)
      pairing.rival = scored.find((one) => one.score === best.score && bare(one) !== bare(best))?.renames[0];
    pairing.renames.push(...best.renames);
    for (const [original, key] of left) {
      const renamed = applyRenames(key, best.renames);
      if (!open.delete(renamed)) left.set(original, renamed);
      else {
        left.delete(original);
        pairing.pairs.set(original, renamed);
        settled.push(renamed);
      }
    }
  }
  return pairing;
}
