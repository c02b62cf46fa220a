import type { Facts } from '../../model/facts';
import type { WholePickle } from '../pickle/read';
import { argsOf, entriesOf, fieldOf, itemsOf, typeName, type Value } from '../pickle/values';
import { walkValues } from './tensors';

/** More keys than this are a model's parameters, which say nothing of the framework. */
const MOST_KEYS = 32;
const LONGEST_KEY = 40;
const MOST_CLASSES = 20;

/** What `torch.load` allows under `weights_only=True`, as of PyTorch 2.13. A DTensor's classes allow themselves on import. */
const ALLOWED = [
  /^(_codecs\.encode|builtins\.(bytearray|complex|set)|collections\.(Counter|OrderedDict))$/,
  /^torch\.(cuda\.)?(sparse\.)?\w*(Storage|Tensor)$/,
  /^torch\.(Size|device|bool|(b?float|complex|q?u?int|bits)\d\w*|per_(channel|tensor)_\w+)$/,
  /^torch\.(_utils\._rebuild_\w+|_tensor\._rebuild_from_type_v2|nn\.parameter\.Parameter|serialization\._get_layout)$/,
  /^torch\.(storage\.(Un)?[Tt]ypedStorage$|nested\._internal\.|distributed\.(_?tensor|device_mesh|_mesh_layout)\.)/,
];

const RENAMED_BUILTINS = new Map(Object.entries({ long: 'int', unicode: 'str', xrange: 'range' }));
const NUMPY_KINDS: Record<string, string> = { f: 'Float', i: 'Int', u: 'UInt', c: 'Complex' };
const NUMPY_CLASSES: Record<string, string> = {
  ...{ b: 'Bool', O: 'Object', U: 'Str', S: 'Bytes', V: 'Void', M: 'DateTime64', m: 'TimeDelta64' },
  ...{ f16: 'LongDouble', c32: 'CLongDouble' },
};

/** A NumPy type is pickled as a call of `numpy.dtype`, and `torch.load` must also allow the class of what that makes. */
function numpyClassesIn(root: Value): Set<string> {
  const names = new Set<string>();
  const note = (value: Value | undefined): void => {
    const [code] = typeName(value) === 'numpy.dtype' ? argsOf(value) : [];
    if (typeof code !== 'string') return;
    const kind = code.charAt(0);
    const name = NUMPY_CLASSES[code] ?? NUMPY_CLASSES[kind] ?? `${NUMPY_KINDS[kind]}${8 * Number(code.slice(1))}`;
    names.add(`numpy.dtypes.${name}DType`);
  };
  // The walk does not enter an array, which has its type in its state or its arguments.
  walkValues(root, (node) =>
    [node, ...(node.kind === 'instance' ? [itemsOf(node.state)[2], node.args[1]] : [])].forEach(note),
  );
  return names;
}

/** Every class that `torch.load` must be told to allow. */
export function findRefusedClasses(root: Value, classes: ReadonlySet<string>): string[] {
  // Protocol 2 spells Python's own modules as Python 2 did.
  const names = [...classes, ...(classes.has('numpy.dtype') ? numpyClassesIn(root) : [])].map((name) =>
    name.replace(/^__builtin__\.(\w+)/, (_, own: string) => `builtins.${RENAMED_BUILTINS.get(own) ?? own}`),
  );
  return names.filter((name) => !ALLOWED.some((pattern) => pattern.test(name))).sort();
}

/** Where each of Lightning's callbacks says that it keeps a copy of the newest save. */
export function lastPathFields(root: Value): Value[] {
  return entriesOf(fieldOf(root, 'callbacks')).flatMap(([, state]) => fieldOf(state, 'last_model_path') ?? []);
}

export function lastPathAmong(fields: Value[]): Pick<Facts, 'lastPath'> | undefined {
  const lastPath = fields.find((path) => typeof path === 'string' && path !== '');
  return typeof lastPath === 'string' ? { lastPath } : undefined;
}

/** What a `torch.save` file shows of the code that wrote it, and of what it takes to load it. */
export function describeOrigin({ value, classes }: WholePickle): Pick<Facts, 'keys' | 'refusedClasses' | 'lastPath'> {
  const entries = entriesOf(value);
  const keys = entries.length > MOST_KEYS ? [] : entries.map(([key]) => key);
  const words = keys.filter((key) => typeof key === 'string' && key.length <= LONGEST_KEY && /^[\w-]+$/.test(key));
  const refused = findRefusedClasses(value, classes).slice(0, MOST_CLASSES);
  return {
    ...(words.length > 0 && { keys: (words as string[]).join(' ') }),
    ...(refused.length > 0 && { refusedClasses: refused.join(' ') }),
    ...lastPathAmong(lastPathFields(value)),
  };
}
