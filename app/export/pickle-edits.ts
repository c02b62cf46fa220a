import type { SavedTensor } from '../contents/save-reader';
import { dottedName, isTensor, walkValues } from '../formats/facts/tensors';
import type { Edits } from '../formats/pickle/rewrite';
import { entriesOf, fieldOf, isNode, type Node, type Value } from '../formats/pickle/values';
import { partOf } from '../formats/tensors/pickled';
import { Refusal } from '../model/failure';
import type { Selection } from './selection';

/** Turns a selection of tensors into edits of the pickle that holds them. */
export function planEdits(root: Value, all: SavedTensor[], selection: Selection, isBare: boolean): Edits {
  const { kept, drops, rename } = selection;
  const members: NonNullable<Edits['members']> = new Map();
  const set = (holder: Value | undefined, key: Value, text: string | null): void =>
    void members.set(holder, (members.get(holder) ?? new Map<Value, string | null>()).set(key, text));
  const byName = new Map(all.map((tensor) => [tensor.name, tensor]));
  const renamed = new Map([...kept].filter(([{ key }, text]) => text !== key).map(([{ key }, text]) => [key, text]));
  const [first] = kept.keys();
  const edits: Edits = { members };
  const gone = new Set<Value | undefined>();

  const editNetwork = (network: Node, name: string): void => {
    for (const [key, value] of entriesOf(network)) {
      if (isTensor(value) || typeof key !== 'string') continue;
      // A module's extra state has a dotted key. Any other value only shares the dictionary with the weights.
      if (key.includes('.') || key === '_extra_state')
        set(network, key, drops(name + key) || drops(key) ? null : rename(key));
      else if (isBare) set(network, key, null);
    }
    // PyTorch keeps each module's version under the module's name. An inner module's entry follows its wrapper's, and wins.
    const versions = network.kind === 'instance' ? fieldOf(network.state, '_metadata') : undefined;
    for (const [key] of entriesOf(versions))
      if (typeof key === 'string') set(versions, key, rename(key && `${key}.`).replace(/\.$/, ''));
  };

  const networks = new Map<Node, string>();
  walkValues(
    root,
    (node, trail, isTensorNode, holder) => {
      const name = dottedName(trail);
      const key = trail && keyIn(holder, trail.key);
      const tensor = isTensorNode ? byName.get(name || 'tensor') : undefined;
      if (gone.has(holder)) return void gone.add(node);
      if (tensor && kept.has(tensor)) {
        if (holder && (kept.get(tensor) !== tensor.key || isBare))
          networks.set(holder, name.slice(0, -tensor.key.length));
        if (key !== undefined && kept.get(tensor) !== tensor.key) set(holder, key, kept.get(tensor) as string);
        if (isBare && tensor === first) edits.root = holder;
      } else if (tensor || (key !== undefined && drops(name) && all.some((one) => one.name.startsWith(`${name}.`)))) {
        gone.add(node);
        if (key !== undefined) set(holder, key, null);
        else if (!isBare)
          throw new Refusal(`${name} lies in a list, whose other items would move. Drop the whole list.`);
      } else if (partOf(node) === 'optimizer') renameInOptimizer(node, renamed, set);
    },
    true,
  );
  for (const [network, name] of networks) editNetwork(network, name);
  for (const [key, value] of entriesOf(root))
    if (!isTensor(value) && typeof key === 'string' && drops(key)) set(root, key, null);
  return edits;
}

const keysOf = new WeakMap<Node, Map<string, Value>>();

/** A trail spells every key as text, and a dictionary's may be numbers. */
function keyIn(holder: Node | undefined, text: string): Value | undefined {
  if (!holder) return undefined;
  const keys =
    keysOf.get(holder) ?? new Map(entriesOf(holder).flatMap(([key]) => (isNode(key) ? [] : [[String(key), key]])));
  keysOf.set(holder, keys);
  return keys.get(text);
}

/** FSDP's optimizer states, and those made from `named_parameters`, know the parameters by their keys. */
function renameInOptimizer(
  optimizer: Node,
  renamed: Map<string, string>,
  set: (holder: Value, key: Value, text: string) => void,
): void {
  walkValues(optimizer, (node, trail) => {
    if (!['state', 'params', 'param_names'].includes(trail?.key ?? '')) return;
    for (const key of 'items' in node && node.items ? node.items : entriesOf(node).map(([own]) => own)) {
      const text = typeof key === 'string' ? renamed.get(key) : undefined;
      if (text !== undefined) set(node, key, text);
    }
  });
}
