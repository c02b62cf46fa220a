import type { Facts } from '../../model/facts';
import { entriesOf, fieldOf, isNode, itemsOf, type Value } from '../pickle/values';
import { surveyPickle, type Survey } from '../tensors/pickled';
import { FIGURE_HOLDER, findFigures, isFigureKey, OPTIMIZER_COUNT, SCHEDULER_COUNT } from './figures';
import { factsOfTensors } from './parts';
import { scalarOf, type StorageReader } from './scalars';
import { isTensor } from './tensors';

const OPTIMIZER_KEY = /(^|_)optim(i[sz]er)?s?(_|$)|^opt(_state)?$/i;

/** Says what a whole pickle holds. */
export async function describePickle(root: Value, readStorage?: StorageReader): Promise<Facts> {
  const survey = surveyPickle(root);
  return { ...describeStructure(root, survey), ...(await readFigures(figureFields(root, survey), readStorage)) };
}

/** Says what the start of a pickle holds. Its list of weights may be cut, and an optimizer may have followed. */
export async function describePartial(root: Value): Promise<Facts> {
  const survey = surveyPickle(root);
  const hasOptimizer = survey.parts.has('optimizer') || entriesOf(root).some(([key]) => isOptimizerKey(key));
  const figures = await readFigures(figureFields(root, survey));
  return hasOptimizer ? { parts: ['optimizer'], mayHoldMore: true, ...figures } : figures;
}

/** The facts that do not change from one save to the next. */
export function describeStructure(root: Value, { tensors, parts }: Survey): Facts {
  const facts = factsOfTensors(tensors, parts);
  const holdsSomething = (value: Value): boolean =>
    isNode(value) && (value.kind === 'bytes' || entriesOf(value).length + itemsOf(value).length > 0);
  // A key cannot show that there is an optimizer, but it keeps us from saying that there is none.
  const mayHoldOptimizer =
    tensors.length > 0 &&
    !facts.parts?.includes('optimizer') &&
    entriesOf(root).some(([key, value]) => isOptimizerKey(key) && holdsSomething(value));
  return mayHoldOptimizer ? { ...facts, mayHoldMore: true } : facts;
}

const isOptimizerKey = (key: Value): boolean => typeof key === 'string' && OPTIMIZER_KEY.test(key);

/** The values that may be counters or metrics. */
export function figureFields(root: Value, { optimizerCount, schedulerCount }: Partial<Survey>): Map<string, Value> {
  const named = (holder: Value): [string, Value][] =>
    entriesOf(holder).flatMap(([key, value]) => (typeof key === 'string' ? [[key.toLowerCase(), value]] : []));
  const outer = named(root);
  const holders = new Map(outer.filter(([key]) => FIGURE_HOLDER.test(key)));
  // fairseq keeps its step in the last entry of a list.
  const history = named(itemsOf(fieldOf(root, 'optimizer_history')).at(-1) ?? null);
  const all = [...history, ...[...holders.values()].flatMap(named), ...outer];
  const fields = new Map(all.filter(([key]) => isFigureKey(key)));
  if (optimizerCount !== undefined && !isTensor(optimizerCount)) fields.set(OPTIMIZER_COUNT, optimizerCount);
  if (schedulerCount !== undefined) fields.set(SCHEDULER_COUNT, schedulerCount);
  // In a scheduler's own file, this is its count of steps.
  if (fieldOf(root, '_step_count') !== undefined) fields.delete('last_epoch');
  return fields;
}

export const readFigures = (fields: Map<string, Value>, readStorage?: StorageReader): Promise<Facts> =>
  findFigures(fields, (value) => scalarOf(value, readStorage));
