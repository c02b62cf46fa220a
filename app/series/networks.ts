import { isDefined } from '../model/collections';
import { holdingOf, holdsWeights, type Facts, type Sample } from '../model/facts';
import { existingOf, isWhole, mainsOf, type Entry, type Save } from './entries';
import { optimizerStepOf } from './order';
import { compareWeights } from './weights';

/** Compares what two saves hold: their networks by signature, and their weights by sample. */

/** The facts of each file that has a signature, by its place in the save. */
function networksOf({ slots }: Save): Map<string, Facts> {
  const networks = new Map<string, Facts>();
  for (const { checkpoint, parsed, facts } of slots.map(existingOf)) {
    if (facts.signature) networks.set(slots.length > 1 ? `${parsed.stem} ${parsed.ranks.join()}` : '', facts);
    for (const { name, whole } of checkpoint?.folder?.parts ?? [])
      if (whole?.facts?.signature) networks.set(name, whole.facts);
  }
  return networks;
}

/** The facts of a save that is one file. Most are, and they need no list of networks. */
const ownFactsOf = ({ slots, lead }: Save): Facts | undefined =>
  slots.length === 1 && !lead.checkpoint?.folder ? lead.facts : undefined;

export const isSigned = (save: Save): boolean => !!ownFactsOf(save)?.signature || networksOf(save).size > 0;

/** Nothing if either has no signature left. With `outline`, tensors that have only grown count as the same. */
export function haveSameNetwork(a: Save, b: Save, hash: 'signature' | 'outline'): boolean | undefined {
  const [mine, theirs] = [ownFactsOf(a)?.[hash], ownFactsOf(b)?.[hash]];
  if (mine && theirs) return mine === theirs;
  const [own, others] = [networksOf(a), networksOf(b)];
  if (own.size === 0 || others.size === 0) return undefined;
  const shared = [...own].filter(([place]) => others.has(place));
  if (shared.length > 0) return shared.every(([place, facts]) => facts[hash] === others.get(place)?.[hash]);
  const hashes = new Set([...others.values()].map((facts) => facts[hash]));
  // Shards that have been cut anew have nothing in common, and show nothing.
  return [...own.values()].some((facts) => hashes.has(facts[hash])) || (own.size + others.size > 2 && undefined);
}

/** Gives the samples that have been read, and notes the files whose samples are wanted next. */
export class Sampler {
  readonly wanted = new Set<Entry>();

  of(save: Save | undefined): Sample | undefined {
    return save?.lead.checkpoint?.sample ?? undefined;
  }

  ask(save: Save | undefined): Sample | undefined {
    return save && this.askFor({ lead: save.lead, entries: mainsOf(save) });
  }

  /** Its optimizer's file is wanted too, if that is the only one to have a count. */
  askFor({ lead, entries }: { lead: Entry; entries: Entry[] }): Sample | undefined {
    const optimizer = entries.find(({ facts }) => holdingOf(facts) === 'optimizer');
    for (const entry of [holdsWeights(lead.holding) ? lead : undefined, optimizer])
      if (entry && isWhole(entry) && entry.checkpoint?.sample === undefined) this.wanted.add(entry);
    return lead.checkpoint?.sample ?? undefined;
  }
}

/** Whether a save took over another's optimizer and weights and trained on, whatever its own counter says. */
export function optimizerGoesOn(before: Save, save: Save, sampler: Sampler): boolean {
  const likeness = compareWeights(sampler.ask(before), sampler.ask(save));
  const [from = NaN, to = NaN] = [before, save].map((one) => mainsOf(one).map(optimizerStepOf).find(isDefined));
  return to > from && likeness !== 'unrelated';
}
