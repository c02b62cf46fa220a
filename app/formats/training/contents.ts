import type { Contents, TrainingState } from '../../model/finding';
import { entriesOf, fieldOf, isNode, itemsOf, typeName, type Value } from '../pickle/values';
import { scalarOf, type StorageReader } from './scalars';
import { isTensor, walkValues } from './tensors';
import { findProgress, isProgressKey, OPTIMIZER_KEY, PROGRESS_HOLDER, WEIGHTS_KEY, type Progress } from './vocabulary';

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
  return new Map([...[...holders.values()].flatMap(named), ...outer].filter(([key]) => isProgressKey(key)));
}

export function progressFrom(fields: Map<string, Value>, readStorage?: StorageReader): Promise<Progress> {
  return findProgress(
    (key) => fields.has(key),
    (key) => scalarOf(fields.get(key), readStorage),
  );
}

export function classify(root: Value): { state: TrainingState; tensors: number } {
  let tensors = 0;
  let optimizer = false;
  let unexplained = false;
  walkValues(root, (node, trail, tensor) => {
    if (!tensor) {
      optimizer ||= trail?.key === 'param_groups' || typeName(node).startsWith('torch.optim.');
      return;
    }
    tensors++;
    if (!trail || optimizer) return;
    if (OPTIMIZER_KEY.test(trail.top) || OPTIMIZER_KEY.test(trail.key)) optimizer = true;
    else if (trail.parent && !WEIGHTS_KEY.test(trail.top)) unexplained = true;
  });

  if (fieldOf(root, 'param_groups') !== undefined && entriesOf(root).length <= 2)
    return { state: 'optimizer', tensors };
  if (optimizer) return { state: 'full', tensors };
  if (tensors === 0 || hasOpaqueOptimizer(root)) return { state: 'unclear', tensors };
  const isModule = fieldOf(root, '_parameters') !== undefined;
  const isKeyed = entriesOf(root).length > 0 || isTensor(root);
  return { state: isModule || (isKeyed && !unexplained) ? 'weights' : 'unclear', tensors };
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
