import { applyRename, applyRenames, parseRename, spellRename } from '../contents/renames';
import type { SaveContents, SavedTensor } from '../contents/save-reader';
import { groupBy } from '../model/collections';
import { Refusal } from '../model/failure';
import type { Rename } from '../model/results/inspection';
import { excerpt, listOf } from '../text/wording';

/** Which of a save's tensors an export keeps, and under which keys. */

export interface ExportChoices {
  weights?: boolean;
  rename?: string[];
  drop?: string[];
}

export interface Selection {
  /** Each tensor that is kept, with its new key. */
  kept: Map<SavedTensor, string>;
  dropped: SavedTensor[];
  /** Whether a `--drop` names the value that has this dotted name, with all that is in it. */
  drops: (name: string) => boolean;
  /** What the renames make of any other key of a network. */
  rename: (key: string) => string;
  notes: string[];
}

/** Keys have no folders, so a `*` stands for any text, dots included. A pattern also takes in all that lies under its match. */
function matcherOf(glob: string): (name: string) => boolean {
  const pattern = glob
    .replace(/[.+^${}()|\\]/g, '\\$&')
    .replace(/\*+/g, '.*')
    .replaceAll('?', '.')
    .replaceAll('[!', '[^');
  try {
    const whole = new RegExp(`^(?:${pattern})(?:\\.|$)`, 's');
    return (name) => whole.test(name) || (glob.endsWith('.*') && whole.test(`${name}.`));
  } catch {
    throw new Refusal(`"${glob}" is no pattern: a bracket is not closed.`);
  }
}

export const holderOf = ({ name, key }: SavedTensor): string => name.slice(0, name.length - key.length);
const isOfNetwork = ({ part }: SavedTensor): boolean => part === 'weights' || part === 'averaged weights';

/** A folder's own model comes before one in a subfolder, and a network before its average. */
function chooseNetwork(tensors: SavedTensor[], notes: string[]): SavedTensor[] {
  const weighted = new Set(tensors.filter(isOfNetwork).map(holderOf));
  const networks = [...groupBy(tensors, holderOf)].filter(([holder]) => weighted.has(holder));
  const trained = networks.filter(
    ([holder, own]) => own.some(({ part }) => part === 'weights') && !holder.includes('/'),
  );
  const [chosen, ...rivals] = trained.length > 0 ? trained : networks;
  const nameOf = ([holder]: [string, unknown]): string => holder.replace(/[./]$/, '') || 'the outermost';
  if (!chosen) throw new Refusal('It holds no weights. "show" lists what it holds.');
  // Parameters in nested dictionaries, as `params.layer.kernel`, are one network.
  if (rivals.length > 0 && chosen[1].every(({ key }) => !key.includes('.')) && chosen[0].split('.').length > 2)
    throw new Refusal(
      'Its weights lie in nested dictionaries, not in a state dict. Use --drop for what is not wanted.',
    );
  if (rivals.length > 0)
    throw new Refusal(
      `It holds several networks: ${listOf(networks.map(nameOf), 6)}. Leave out all but one with --drop.`,
    );
  const others = networks.filter((network) => network !== chosen).map(nameOf);
  if (others.length > 0)
    notes.push(`These are the weights of ${nameOf(chosen)}. For those of ${listOf(others)}, --drop the rest.`);
  // A script may keep its optimizer or its random state among its parameters.
  return chosen[1].filter((tensor) => tensor.part === undefined || isOfNetwork(tensor) || tensor.key.includes('.'));
}

/** `show` puts the holder before a key, so a rename may have been typed with it. */
function withoutHolder(rename: Rename, tensors: SavedTensor[]): Rename {
  if (tensors.some(({ key }) => applyRename(key, rename) !== key)) return rename;
  const old = rename.old.replace(/^\^/, '');
  const holder = tensors.map(holderOf).find((one) => one && old.startsWith(one) && rename.new.startsWith(one));
  return holder ? { old: `^${old.slice(holder.length)}`, new: rename.new.slice(holder.length) } : rename;
}

export function selectTensors(save: SaveContents, { weights, rename = [], drop = [] }: ExportChoices): Selection {
  const example = `Its keys are like ${excerpt(save.tensors[0]?.key ?? '')}; "show" lists them.`;
  const networks = new Set(save.tensors.filter(isOfNetwork).map(holderOf));
  const isRenamable = (tensor: SavedTensor): boolean =>
    networks.size === 0 ? tensor.part !== 'optimizer' : networks.has(holderOf(tensor));
  const renamable = save.tensors.filter(isRenamable);
  const renames = rename.map((text) => withoutHolder(parseRename(text), renamable));
  const newKeyOf = (tensor: SavedTensor): string =>
    isRenamable(tensor) ? applyRenames(tensor.key, renames) : tensor.key;
  for (const [index, one] of renames.entries()) {
    const keys = renamable.map(({ key }) => applyRenames(key, renames.slice(0, index)));
    if (keys.every((key) => applyRename(key, one) === key))
      throw new Refusal(`The rename ${spellRename(one)} changes no key. ${example}`);
  }

  const matchers = drop.map(matcherOf);
  const dropped = new Set<SavedTensor>();
  for (const [index, matches] of matchers.entries()) {
    const by = (keyOf: (tensor: SavedTensor) => string): SavedTensor[] =>
      save.tensors.filter((one) => matches(holderOf(one) + keyOf(one)) || (isRenamable(one) && matches(keyOf(one))));
    // The old keys come first, so that a drop can make room for a rename.
    const found = [by(({ key }) => key), by(newKeyOf)].find(({ length }) => length > 0) ?? [];
    if (found.length === 0 && !save.scalars.some(([name]) => matches(name.split('.')[0] ?? '')))
      throw new Refusal(`Nothing matches --drop ${drop[index]}. ${example}`);
    for (const tensor of found) dropped.add(tensor);
  }

  const notes: string[] = [];
  const left = save.tensors.filter((tensor) => !dropped.has(tensor));
  if (left.length === 0) throw new Refusal('No tensor would be left.');
  const kept = new Map((weights ? chooseNetwork(left, notes) : left).map((tensor) => [tensor, newKeyOf(tensor)]));
  for (const [name, own] of groupBy(kept, ([tensor, key]) => holderOf(tensor) + key)) {
    const names = own.map(([tensor]) => tensor.name);
    if (new Set(names).size > 1)
      throw new Refusal(`${listOf(names)} would both become ${name}. Leave one out with --drop.`);
  }
  return {
    kept,
    dropped: [...dropped],
    drops: (name) => matchers.some((matches) => matches(name)),
    rename: (key) => applyRenames(key, renames),
    notes,
  };
}
