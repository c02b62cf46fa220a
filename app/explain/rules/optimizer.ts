import { walkValues } from '../../formats/facts/tensors';
import { entriesOf, fieldOf, itemsOf, type Node, type Value } from '../../formats/pickle/values';
import { folderOf, type Item } from '../../model/report';
import { formatScalar } from '../../text/contents';
import { countOf, listOf, sentences } from '../../text/wording';
import { keysOf, listKeys, networksOf } from '../holdings';
import type { Rule, Save, Scene } from '../scene';
import { literal, python, withProgress } from '../steps';
import { readMissingKey } from './saved-keys';

/** The job builds another optimizer than the one that saved, or gives it other groups of parameters. */

const OTHER_GROUPS = /different number of parameter groups|parameter group that doesn't match the size/;
const MOST_NAMED = 12;

/** Each of PyTorch's optimizers, by a setting that no later one in this list has. */
const KINDS: [setting: string, name: string][] = [
  ['ns_steps', 'Muon'],
  ['momentum_decay', 'NAdam'],
  ['amsgrad', 'Adam'],
  ['dampening', 'SGD'],
  ['centered', 'RMSprop'],
  ['lr_decay', 'Adagrad'],
  ['rho', 'Adadelta'],
  ['beta2_decay', 'Adafactor'],
  ['history_size', 'LBFGS'],
];

interface Optimizer {
  /** Absent if its settings are not those of one of PyTorch's. */
  name?: string;
  groups: Value[];
  state: Value | undefined;
  /** What it keeps for each parameter. */
  slots: string[];
}

function optimizersIn({ contents }: Save): Optimizer[] {
  const found: Node[] = [];
  for (const { map } of contents.files)
    walkValues(
      map?.value ?? null,
      (node) =>
        void (
          itemsOf(fieldOf(node, 'param_groups')).length > 0 &&
          !found.some((one) => fieldOf(one, 'param_groups') === fieldOf(node, 'param_groups')) &&
          found.push(node)
        ),
    );
  return found.map((node) => {
    const [groups, state] = [itemsOf(fieldOf(node, 'param_groups')), fieldOf(node, 'state')];
    const kind = KINDS.find(([setting]) => fieldOf(groups[0], setting) !== undefined)?.[1];
    // Older releases of Adam and AdamW save the same settings.
    const isDecoupled = fieldOf(groups[0], 'decoupled_weight_decay');
    const name = kind !== 'Adam' || isDecoupled === false ? kind : isDecoupled === true ? 'AdamW' : 'Adam or AdamW';
    return { name, groups, state, slots: keysOf(entriesOf(state)[0]?.[1]) };
  });
}

const sizeOf = (group: Value): number => itemsOf(fieldOf(group, 'params')).length;

function describe({ name, groups, slots }: Optimizer): string {
  const kind = name ?? 'an optimizer';
  return `${kind}, with ${countOf(groups.length, 'parameter group')} of ${listOf(
    groups.map((group) => String(sizeOf(group))),
    6,
  )} tensors${slots.length > 0 ? `, keeping ${listKeys(slots, 4)}` : ''}`;
}

const describeAll = (save: Save): string => listOf(optimizersIn(save).map(describe), 2);

/** The names of a group's parameters: as it records them, or where each one's shape is only one weight's. */
function namesIn(group: Value, { state }: Optimizer, { contents }: Save): string[] | undefined {
  const recorded = itemsOf(fieldOf(group, 'param_names')).filter((name) => typeof name === 'string');
  if (recorded.length > 0) return recorded;
  const [states, [weights = []]] = [new Map(entriesOf(state)), networksOf(contents)];
  const names = itemsOf(fieldOf(group, 'params')).flatMap((index) => {
    const slot = contents.tensors.find(({ holder, shape }) => holder === states.get(index) && shape.length > 0);
    const [match, rival] = weights.filter(({ shape }) => String(shape) === String(slot?.shape));
    return match && !rival ? match.key : [];
  });
  return names.length === sizeOf(group) ? names : undefined;
}

/** Loading the state brings the saved settings, so only the class and the groups must be right. */
function buildInPython(optimizer: Optimizer, save: Save, isOfGroups: boolean): string[] | undefined {
  const { name, groups } = optimizer;
  const rate = fieldOf(groups[0], 'lr');
  if (!name || name.includes(' ') || typeof rate !== 'number') return undefined;
  const build = (parameters: string): string => `optimizer = torch.optim.${name}(${parameters}, lr=${rate})`;
  if (groups.length === 1 && !isOfGroups) return [build('model.parameters()')];
  const isFew = groups.reduce<number>((sum, group) => sum + sizeOf(group), 0) <= MOST_NAMED;
  const names = isFew ? groups.map((group) => namesIn(group, optimizer, save)) : [undefined];
  if (names.includes(undefined)) return undefined;
  const lists = names.map((own) => `[${own?.map(literal).join(', ')}]`);
  return [
    `groups = [${lists.join(', ')}]`,
    build('[{"params": [model.get_parameter(name) for name in names]} for names in groups]'),
  ];
}

/** Bisects the earlier saves for where the optimizer came to be as it is. */
async function describeSince(scene: Scene, save: Save): Promise<string | undefined> {
  const earlier = scene
    .savesIn(folderOf(save.item))
    .filter(({ optimizer, order = 0 }) => optimizer && order < (save.item.order ?? 0));
  const describeAt = async (index: number): Promise<string | undefined> => {
    const other = await scene.open(earlier[index] as Item);
    return other && describeAll(other);
  };
  const own = describeAll(save);
  if (earlier.length === 0) return undefined;
  if ((await describeAt(earlier.length - 1)) === own)
    return `It was so in the run's first save, ${earlier.at(-1)?.path}.`;
  let [same, other] = [-1, earlier.length - 1];
  while (other - same > 1) {
    const middle = (same + other) >> 1;
    if ((await describeAt(middle)) === own) same = middle;
    else other = middle;
  }
  const before = await describeAt(other);
  return (
    before &&
    `That is so since ${withProgress(earlier[same] ?? save.item)}. ${withProgress(earlier[other] as Item)} holds ${before}.`
  );
}

export const otherOptimizer: Rule = async (scene) => {
  const isOfGroups = OTHER_GROUPS.test(scene.text);
  const file = scene.frames.findLast((line) => line.startsWith('File "')) ?? '';
  const key = /[\\/]optim\w*[\\/.]/.test(file) ? readMissingKey(scene) : undefined;
  if (!isOfGroups && key === undefined) return undefined;
  return scene.search(scene.candidates().slice(0, 1), async (save) => {
    const [optimizer, another] = optimizersIn(save);
    if (!optimizer || (key !== undefined && [...optimizer.slots, ...keysOf(optimizer.groups[0])].includes(key)))
      return undefined;
    const code = another ? undefined : buildInPython(optimizer, save, isOfGroups);
    const settings = optimizer.groups.slice(0, 4).map((group, index) => {
      const shown = ['lr', 'weight_decay'].flatMap((name) => {
        const value = fieldOf(group, name);
        return typeof value === 'number' ? `${name} ${formatScalar(value)}` : [];
      });
      return `group ${index + 1} has ${shown.join(' and ')}`;
    });
    const wants =
      key === undefined
        ? 'the job gives its optimizer other groups'
        : `the job builds another optimizer, which wants "${key}"`;
    return {
      path: save.item.path,
      meaning: `${scene.nameOf(save.item.path)} is whole, but ${wants}. It holds the state of ${describeAll(save)}.`,
      remedy: sentences(
        await describeSince(scene, save),
        settings.length > 1 && `In the save, ${settings.join('; ')}.`,
        `To resume, build the optimizer so again${isOfGroups ? ', with the same parameters frozen' : ''}. To keep the new one, load only the weights, and it starts afresh.`,
      ),
      steps: code ? [python('Build it so before loading its state:', ...code)] : [],
    };
  });
};
