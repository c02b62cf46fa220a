import type { Facts } from '../../model/facts';
import { entriesOf, fieldOf, isNode, itemsOf, type Value } from '../pickle/values';
import { countOfOptimizer, surveyPickle, type Survey } from '../tensors/pickled';
import { FIGURE_HOLDER, findFigures, INNER_KEYS, isFigureKey, keyOfTarget, SETTINGS_HOLDER } from './figures';
import { factsOfTensors, hashOfLines } from './parts';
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
export function describeStructure(root: Value, { tensors, parts, scheduler }: Survey): Facts {
  const facts = factsOfTensors(tensors, parts);
  if (scheduler)
    facts.schedulerKind = hashOfLines(named(scheduler).flatMap(([key]) => (key.startsWith('_') ? [] : key)));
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

const named = (holder: Value | undefined): [string, Value][] =>
  entriesOf(holder).flatMap(([key, value]) => (typeof key === 'string' ? [[key.toLowerCase(), value]] : []));

/** Each of Lightning's checkpoint callbacks keeps the metric that it monitors, whose name is in the callback's key. */
const monitoredIn = (root: Value): [string, Value][] =>
  named(fieldOf(root, 'callbacks')).flatMap(([key, state]) => {
    const [name, score] = [/'monitor': '([^']+)'/.exec(key)?.[1], fieldOf(state, 'current_score')];
    return name && score ? [[name, score]] : [];
  });

/** The values that may be counters or metrics. */
export function figureFields(root: Value, { optimizer, scheduler }: Partial<Survey>): Map<string, Value> {
  const outer = named(root);
  const inside = (holder: RegExp): [string, Value][] =>
    outer.flatMap(([key, value]) => (holder.test(key) ? named(value) : []));
  const targets = inside(SETTINGS_HOLDER).map(([key, value]) => [keyOfTarget(key) ?? '', value] as const);
  // fairseq keeps its step in the last entry of a list.
  const history = named(itemsOf(fieldOf(root, 'optimizer_history')).at(-1));
  const all = [...targets, ...monitoredIn(root), ...history, ...inside(FIGURE_HOLDER), ...outer];
  // A list of losses is no figure, and must not send every file of its run down the slow path.
  const isNumber = (value: Value): boolean => !isNode(value) || !['list', 'dict', 'tuple'].includes(value.kind);
  const fields = new Map(all.filter(([key, value]) => isFigureKey(key) && isNumber(value)));
  const [group] = itemsOf(fieldOf(optimizer, 'param_groups'));
  const inner = {
    [INNER_KEYS.optimizerStep]: countOfOptimizer(optimizer),
    [INNER_KEYS.learningRate]: fieldOf(group, 'lr'),
    [INNER_KEYS.initialRate]: fieldOf(group, 'initial_lr'),
    [INNER_KEYS.schedulerStep]: fieldOf(scheduler, 'last_epoch'),
    [INNER_KEYS.scheduleLength]:
      fieldOf(scheduler, 'T_max') ?? fieldOf(scheduler, 'total_steps') ?? fieldOf(scheduler, 'total_iters'),
  };
  for (const [key, value] of Object.entries(inner)) if (value !== undefined && !isTensor(value)) fields.set(key, value);
  // In a scheduler's own file, this is its count of steps.
  if (fieldOf(root, '_step_count') !== undefined) fields.delete('last_epoch');
  return fields;
}

export const readFigures = (fields: Map<string, Value>, readStorage?: StorageReader): Promise<Facts> =>
  findFigures(fields, (value) => scalarOf(value, readStorage));
