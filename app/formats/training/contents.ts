import type { Contents } from '../../model/finding';
import { entriesOf, fieldOf, isNode, itemsOf, typeName, type Value } from '../pickle/values';
import { scalarOf, type StorageReader } from './scalars';
import { isTensor, walkValues, type Trail } from './tensors';
import {
  ACCESSORY_KEY,
  findProgress,
  isProgressKey,
  OPTIMIZER_KEY,
  PARAMETER_KEY,
  PROGRESS_HOLDER,
  WEIGHTS_KEY,
  type Progress,
} from './vocabulary';

const DEEPEST_KEY = 16;

/** Says what a whole pickle holds. */
export async function describeContents(root: Value, readStorage?: StorageReader): Promise<Contents> {
  return { ...classify(root), ...(await progressOf(root, readStorage)) };
}

/** Says what the start of a pickle holds. An optimizer may have followed, so it is never called weights-only. */
export async function describePartial(root: Value): Promise<Contents> {
  const full = entriesOf(root).some(([key]) => typeof key === 'string' && OPTIMIZER_KEY.test(key));
  return { ...(full && { state: 'full' }), ...(await progressOf(root)) };
}

function progressOf(root: Value, readStorage?: StorageReader): Promise<Progress> {
  return progressFrom(progressFields(root), readStorage);
}

/** The values that may be the step, the epoch or the loss. */
export function progressFields(root: Value): Map<string, Value> {
  const named = (holder: Value): [string, Value][] =>
    entriesOf(holder).flatMap(([key, value]) => (typeof key === 'string' ? [[key.toLowerCase(), value]] : []));
  const outer = named(root);
  const holders = new Map(outer.filter(([key]) => PROGRESS_HOLDER.test(key)));
  // fairseq keeps its step in the last entry of a list.
  const history = named(itemsOf(fieldOf(root, 'optimizer_history')).at(-1) ?? null);
  return new Map([...history, ...[...holders.values()].flatMap(named), ...outer].filter(([key]) => isProgressKey(key)));
}

export function progressFrom(fields: Map<string, Value>, readStorage?: StorageReader): Promise<Progress> {
  return findProgress(
    (key) => fields.has(key),
    (key) => scalarOf(fields.get(key), readStorage),
  );
}

export function classify(root: Value): Pick<Contents, 'state' | 'tensors' | 'isData'> {
  const trails: (Trail | undefined)[] = [];
  /** Where each optimizer's state dictionary lies. */
  const optimizers = new Set<Trail | undefined>();
  let optimizer = false;
  let unexplained = false;
  walkValues(root, (node, trail, tensor) => {
    if (!tensor) {
      if (trail?.key === 'param_groups') optimizers.add(trail.parent);
      optimizer ||= optimizers.size > 0 || typeName(node).startsWith('torch.optim.');
      return;
    }
    trails.push(trail);
    if (!trail || optimizer) return;
    if (OPTIMIZER_KEY.test(trail.top) || OPTIMIZER_KEY.test(trail.key)) optimizer = true;
    else if (trail.parent && !WEIGHTS_KEY.test(trail.top)) unexplained = true;
  });

  const tensors = trails.length;
  const isBesideModel = (trail: Trail | undefined): boolean =>
    someAbove(trail, (one) => optimizers.has(one) || ACCESSORY_KEY.test(one.key));
  if (optimizers.size > 0 && tensors > 0 && trails.every(isBesideModel)) return { state: 'optimizer', tensors };
  if (fieldOf(root, 'param_groups') !== undefined && entriesOf(root).length <= 2)
    return { state: 'optimizer', tensors };
  if (optimizer) return { state: 'full', tensors };
  if (tensors === 0 || hasOpaqueOptimizer(root)) return { state: 'unclear', tensors };
  const isModule = fieldOf(root, '_parameters') !== undefined;
  const isKeyed = entriesOf(root).length > 0 || isTensor(root);
  const state = isModule || (isKeyed && !unexplained) ? 'weights' : 'unclear';
  const isModel =
    isModule ||
    progressFields(root).size > 0 ||
    trails.some((trail) => someAbove(trail, ({ key }) => PARAMETER_KEY.test(key)));
  return isModel ? { state, tensors } : { state, tensors, isData: true };
}

/** Whether the key, or one of the few above it, passes the test. */
function someAbove(last: Trail | undefined, test: (trail: Trail) => boolean): boolean {
  for (let [trail, depth] = [last, 0]; trail && depth < DEEPEST_KEY; [trail, depth] = [trail.parent, depth + 1])
    if (test(trail)) return true;
  return false;
}

/** An `optimizer` entry that holds something, though no tensors. */
function hasOpaqueOptimizer(root: Value): boolean {
  const holdsSomething = (value: Value): boolean =>
    isNode(value) && (value.kind === 'bytes' || entriesOf(value).length + itemsOf(value).length > 0);
  const optimizers = new Set(
    entriesOf(root).flatMap(([key, value]) => (typeof key === 'string' && OPTIMIZER_KEY.test(key) ? [value] : [])),
  );
  return [...optimizers].some(holdsSomething);
}
