import type { Facts } from '../../model/facts';
import type { WholePickle } from '../pickle/read';
import { entriesOf, fieldOf, type Value } from '../pickle/values';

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

function refusedAmong(classes: Iterable<string>): string[] {
  // Protocol 2 spells Python's own module as Python 2 did.
  const names = [...classes].map((name) => name.replace(/^__builtin__\./, 'builtins.'));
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
  const refused = refusedAmong(classes).slice(0, MOST_CLASSES);
  return {
    ...(words.length > 0 && { keys: (words as string[]).join(' ') }),
    ...(refused.length > 0 && { refusedClasses: refused.join(' ') }),
    ...lastPathAmong(lastPathFields(value)),
  };
}
