import { applyRenames, pairOff, spellRename, type Pairing } from '../../contents/renames';
import type { SavedTensor } from '../../contents/save-reader';
import type { Step } from '../../model/report';
import type { Rename } from '../../model/results/inspection';
import { countOf, excerpt, sentences } from '../../text/wording';
import { keysOf, listKeys, networksOf, valueIn } from '../holdings';
import type { Diagnosis, Rule, Save, Scene } from '../scene';
import { exportStep, findLoadCall, literal, passPath, python, subscriptsTo, withProgress } from '../steps';

/** The model's keys and the save's differ: by a wrapper's prefix, by the dictionary around them, or for good. */

const MISSING =
  /Missing key\(s\) in state_dict: (.*)|missing keys in the checkpoint model loaded: (.*)|missing_keys=(\[[^\]]*\]?)/;
const UNEXPECTED =
  /Unexpected key\(s\) in state_dict: (.*)|unexpected keys in the checkpoint model loaded: (.*)|unexpected_keys=(\[[^\]]*\]?)/;
/** A distributed checkpoint's loader names only the first. */
const FIRST_MISSING = /Missing key in checkpoint state_dict: (\S+?)\.?$/m;

const BATCH_COUNT = 'num_batches_tracked';
export const OF_ADAPTER = /lora_|(^|\.)(ia3_|adapter|prompt_embeddings)/;
/** What shares its values with the input embeddings, where a model ties them. */
const TIED = /(^|\.)(lm_head|decoder|embed_tokens)\.weight$/;

const WRAPPERS = new Map([
  ['module', 'DataParallel or DistributedDataParallel'],
  ['_orig_mod', 'torch.compile'],
  ['_forward_module', "Lightning's Fabric or its DeepSpeed strategy"],
  ['_fsdp_wrapped_module', 'FSDP'],
  ['_checkpoint_wrapped_module', 'activation checkpointing'],
  ['base_model', 'PEFT'],
]);

interface Listed {
  keys: string[];
  /** The log has only the start of the list. */
  isCut: boolean;
}

export interface KeyError {
  missing: Listed;
  unexpected: Listed;
}

function readList(pattern: RegExp, text: string): Listed {
  const list = pattern.exec(text)?.slice(1).find(Boolean) ?? '';
  const keys = [...list.matchAll(/"([^"]+)"|'([^']+)'/g)].map((match) => match[1] ?? match[2] ?? '');
  return { keys, isCut: keys.length > 0 && !/("\.|\]\.?)\s*$/.test(list) };
}

export function readKeyError({ text }: Scene): KeyError | undefined {
  const first = FIRST_MISSING.exec(text)?.[1];
  if (first) return { missing: { keys: [first], isCut: true }, unexpected: { keys: [], isCut: true } };
  const [missing, unexpected] = [readList(MISSING, text), readList(UNEXPECTED, text)];
  return missing.keys.length + unexpected.keys.length > 0 ? { missing, unexpected } : undefined;
}

/** A list that is cut names only the first layers, and what wraps each of those wraps the rest. */
function forEveryLayer(renames: Rename[], keys: string[]): Rename[] {
  const all = renames.flatMap((rename) => {
    const [, head, tail = ''] = /^\^(.*\.)\d+\.((?:\D[^.]*\.)*)$/.exec(rename.old) ?? [];
    if (head === undefined || !rename.new.startsWith(head)) return rename;
    const indices = keys.flatMap((key) => (key.startsWith(head) && /^\d+\./.exec(key.slice(head.length))?.[0]) || []);
    const rest = rename.new.slice(head.length).replace(/^\d+\./, '');
    return indices.map((index) => ({ old: `^${head}${index}${tail}`, new: `${head}${index}${rest}` }));
  });
  return [...new Map(all.map((rename) => [rename.old, rename])).values()];
}

const namesIn = (text: string): string[] => text.replace(/^\^/, '').split('.').filter(Boolean);
const namesOnlyIn = (own: string, other: string): string[] =>
  namesIn(own).filter((name) => !namesIn(other).includes(name));

function describeWrappers(renames: Rename[], isLightning: boolean): string {
  const describe = (names: string[], whose: string, isSave: boolean): string | false => {
    const unique = [...new Set(names)];
    const known = unique.flatMap((name) => WRAPPERS.get(name) ?? []);
    const holder =
      isSave && isLightning
        ? 'a LightningModule, which keeps the network under that name'
        : 'a module that keeps the network under that name';
    return (
      unique.length > 0 &&
      `${whose} the prefix "${unique.join('.')}.", from ${known.length > 0 ? known.join(' and ') : holder}`
    );
  };
  const [ofSave, ofModel] = [
    describe(
      renames.flatMap((one) => namesOnlyIn(one.old, one.new)),
      "The save's keys have",
      true,
    ),
    describe(
      renames.flatMap((one) => namesOnlyIn(one.new, one.old)),
      "The keys of the job's model have",
      false,
    ),
  ];
  return ofSave && ofModel
    ? `${ofSave}. ${ofModel}.`
    : `${ofSave || ofModel}, and ${ofSave ? "those of the job's model" : "the save's"} do not.`;
}

/** Python for the state dict with the renames made. */
function renamedInPython(
  model: string,
  state: string,
  renames: Rename[],
  extra: string[],
): { imports: string[]; code: string } {
  const [added, other] = new Set(renames.flatMap((one) => namesOnlyIn(one.new, one.old)));
  if (renames.length > 1 && other === undefined && renames.every((one) => namesOnlyIn(one.old, one.new).length === 0))
    return {
      imports: [`saved = ${state}`],
      code: `{k: saved[k.replace(${literal(`${added}.`)}, "")] for k in ${model}.state_dict()}`,
    };
  const key = renames.reduce((inner, { old, new: text }) => {
    if (!old.startsWith('^')) return `${inner}.replace(${literal(old)}, ${literal(text)})`;
    if (old === '^') return renames.length > 1 ? `(${literal(text)} + ${inner})` : `${literal(text)} + k`;
    if (text === '') return `${inner}.removeprefix(${literal(old.slice(1))})`;
    return `re.sub(${literal(`^${old.slice(1).replace(/[^\w]/g, '\\$&')}`)}, ${literal(text.replaceAll('\\', '\\\\'))}, ${inner})`;
  }, 'k');
  const filter = extra.length > 0 ? ` if not k.startswith((${extra.map(literal).join(', ')},))` : '';
  return {
    imports: key.includes('re.sub(') ? ['import re'] : [],
    code: `{${key}: v for k, v in ${state}.items()${filter}}`,
  };
}

/** The shortest starts that tell these keys from the others. */
function startsOf(extra: string[], kept: string[]): string[] {
  const startOf = (key: string): string => {
    const starts = [...key.matchAll(/\./g)].map(({ index }) => key.slice(0, index + 1));
    return starts.find((start) => !kept.some((one) => one.startsWith(start))) ?? key;
  };
  return [...new Set(extra.map(startOf))];
}

interface Fit extends Pairing {
  network: SavedTensor[];
  /** The job gave the whole save to `load_state_dict`, and not the weights in it. */
  isNested: boolean;
  /** Keys for which the model has no place. */
  extra: string[];
}

/** PyTorch does not report a batch norm's count as missing, though the model has a place for it. */
function withBatchCounts(missing: string[], saved: Set<string>): string[] {
  if (![...saved].some((key) => key.endsWith(BATCH_COUNT))) return missing;
  const counts = missing.flatMap((key) =>
    key.endsWith('running_mean') ? key.replace(/running_mean$/, BATCH_COUNT) : [],
  );
  return [...new Set([...missing, ...counts])];
}

function findFit({ contents }: Save, { missing, unexpected }: KeyError): Fit | undefined {
  const outer = new Set(contents.files.length === 1 ? keysOf(contents.files[0]?.map?.value) : []);
  for (const network of networksOf(contents)) {
    const keys = new Set(network.map(({ key }) => key));
    const isInside = network[0]?.trail?.parent !== undefined;
    const isNested = isInside && unexpected.keys.length > 0 && unexpected.keys.every((key) => outer.has(key));
    if (missing.keys.length === 0 || (!isNested && !unexpected.keys.every((key) => keys.has(key)))) continue;
    const lacked = withBatchCounts(missing.keys, keys);
    const wanted = lacked.filter((key) => !isNested || !keys.has(key));
    const spare = isNested || unexpected.isCut ? [...keys].filter((key) => !lacked.includes(key)) : unexpected.keys;
    const isSpare = new Set(spare);
    const pairing = pairOff(
      spare,
      wanted,
      [...keys].filter((key) => !isSpare.has(key)),
    );
    // One key that pairs off may do so by chance, unless what differs is a wrapper that we know.
    const isTelling =
      pairing.pairs.size !== 1 ||
      !missing.isCut ||
      pairing.renames.some((one) => namesIn(`${one.old}${one.new}`).some((name) => WRAPPERS.has(name)));
    if (pairing.pairs.size < wanted.length || !isTelling) continue;
    const renames = missing.isCut ? forEveryLayer(pairing.renames, spare) : pairing.renames;
    const isExtra = (key: string): boolean =>
      missing.isCut ? !isNested && !unexpected.isCut && applyRenames(key, renames) === key : !pairing.pairs.has(key);
    return { ...pairing, renames, network, isNested, extra: spare.filter(isExtra) };
  }
  return undefined;
}

function explainFit(scene: Scene, save: Save, { network, renames, pairs, rival, isNested, extra }: Fit): Diagnosis {
  const [name, first] = [scene.nameOf(save.item.path), network[0] as SavedTensor];
  const [[saved, wanted] = ['', '']] = pairs;
  const isExtra = new Set(extra);
  const starts = startsOf(
    extra,
    network.map(({ key }) => key).filter((key) => !isExtra.has(key)),
  );
  const steps: Step[] = [];
  const call = findLoadCall(scene, network);
  if (call) {
    const state = call.state + (isNested && call.isOwn ? subscriptsTo(first) : '');
    const { imports, code } =
      renames.length + extra.length > 0
        ? renamedInPython(call.model, state, renames, starts)
        : { imports: [], code: state };
    steps.push(
      python(
        call.isOwn ? 'In the script, load it so:' : 'To load the weights in a script:',
        ...call.imports,
        ...imports,
        `${call.model}.load_state_dict(${code})`,
      ),
    );
  }
  if (!first.span) {
    const holder = first.name.slice(0, -first.key.length);
    const rivals = isNested
      ? networksOf(save.contents).filter((own) => own !== network && own[0]?.part === 'weights' && own[0] !== first)
      : [];
    const drop = [
      ...starts.map((start) => holder + start.replace(/\.$/, '.*')),
      ...(isNested && first.part !== 'weights' ? networksOf(save.contents).slice(0, 1) : rivals).flatMap(([one]) =>
        one ? one.name.slice(0, -one.key.length - 1) : [],
      ),
    ];
    const then = save.item.format === 'folder' ? "put that in the place of the folder's weights" : 'give the job that';
    const says = `${call ? 'Or write' : 'Write'} a copy with the keys that the job wants, and ${then}:`;
    steps.push(exportStep(scene, says, save, network, { weights: isNested, rename: renames.map(spellRename), drop }));
  }
  const isLightning = valueIn(save.contents, 'pytorch-lightning_version') !== undefined;
  return {
    path: save.item.path,
    meaning: isNested
      ? `${name} is whole, but the job gave all of it to load_state_dict, and its weights lie under ${subscriptsTo(first)}.`
      : `${name} is whole, and its keys are the model's but for a prefix: it has ${excerpt(saved)} where the job wants ${excerpt(wanted)}.`,
    remedy: sentences(
      renames.length > 0 && describeWrappers(renames, isLightning),
      rival && `Its keys under "${rival.old.replace(/^\^/, '')}" would fit as well, so choose which you mean.`,
      extra.length > 0 &&
        `The model has no place for ${listKeys(
          starts.map((start) => start.replace(/\.$/, '.*')),
          3,
        )}, which ${starts.length === 1 ? 'is' : 'are'} left out below.`,
      first.span && 'A distributed checkpoint is loaded by its keys, so wrap the model as it was when it saved.',
    ),
    steps,
  };
}

/** Without the adapter's tensors the load would succeed, and give the model as it was before any training. */
function explainAdapterInside(scene: Scene, { item }: Save, spare: string[]): Diagnosis | undefined {
  const own = spare.filter((key) => OF_ADAPTER.test(key));
  if (own.length === 0) return undefined;
  return {
    path: item.path,
    meaning: `${scene.nameOf(item.path)} is whole, but holds a model with an adapter in it, and the job's model has none.`,
    remedy: `What was trained lies in ${countOf(own.length, 'tensor')} such as ${excerpt(own[0] ?? '')}, so do not leave them out. Wrap the model as the first job did, with get_peft_model and the same settings, and load the save into that. merge_and_unload() then gives a plain model.`,
    steps: [],
  };
}

/** safetensors holds shared values once, under one of their keys. */
export const tiedWeights: Rule = async (scene) => {
  // The Trainer warns of the same key at every resume, and goes on.
  const { missing, unexpected } = (scene.text.includes('Missing key(s)') && readKeyError(scene)) || {};
  if (!missing || unexpected?.keys.length || missing.isCut || !missing.keys.every((key) => TIED.test(key)))
    return undefined;
  return scene.search(scene.candidates().slice(0, 1), ({ item, contents }) => {
    const [network = []] = networksOf(contents);
    const isTied =
      valueIn(contents, 'transformers_version') !== undefined && valueIn(contents, 'tie_word_embeddings') !== false;
    if (!isTied || network[0]?.file.format !== 'safetensors' || network.some(({ key }) => missing.keys.includes(key)))
      return undefined;
    const call = findLoadCall(scene, network);
    const load = call && `${call.model}.load_state_dict(${call.state}, strict=False)`;
    return {
      path: item.path,
      meaning: `${scene.nameOf(item.path)} is whole. It has no ${listKeys(missing.keys)}, since that is tied to the embeddings, which are saved once.`,
      remedy: "If the job's model ties them too, nothing is lacking.",
      steps: load ? [python('Let the load pass over that key:', ...call.imports, load)] : [],
    };
  });
};

export const prefixedKeys: Rule = async (scene) => {
  const error = readKeyError(scene);
  return (
    error &&
    scene.identify((save) => {
      const fit = findFit(save, error);
      return fit && (explainAdapterInside(scene, save, fit.extra) ?? explainFit(scene, save, fit));
    })
  );
};

/** No rename pairs the keys off, so the save is of another network. */
export const otherKeys: Rule = async (scene) => {
  const error = scene.error.line && readKeyError(scene);
  if (!error) return undefined;
  const [missing, unexpected] = [error.missing.keys, error.unexpected.keys];
  const hasNetwork = ({ contents }: Save, has: string[], lacks: string[]): boolean =>
    networksOf(contents).some((network) => {
      const keys = new Set(network.map(({ key }) => key));
      return has.every((key) => keys.has(key)) && !lacks.some((key) => keys.has(key));
    });
  const explain = async (save: Save): Promise<Diagnosis | undefined> => {
    if (!hasNetwork(save, unexpected, missing)) return undefined;
    const adapted = !missing.some((key) => OF_ADAPTER.test(key)) && explainAdapterInside(scene, save, unexpected);
    if (adapted) return adapted;
    const fitting = await scene.search(scene.neighboursOf(save.item), (other) =>
      hasNetwork(other, missing, unexpected) &&
      (missing.length > 0 || scene.runOf(other.item) === scene.runOf(save.item))
        ? other.item
        : undefined,
    );
    const counted = ({ keys, isCut }: Listed): string => `${isCut ? 'at least ' : ''}${countOf(keys.length, 'tensor')}`;
    return {
      path: save.item.path,
      meaning: `${scene.nameOf(save.item.path)} is whole, but its layers are not those of the job's model, and no prefix accounts for that.`,
      remedy: sentences(
        missing.length > 0 && `It lacks ${counted(error.missing)} that the model has: ${listKeys(missing, 3)}.`,
        unexpected.length > 0 &&
          `It has ${counted(error.unexpected)} that the model lacks: ${listKeys(unexpected, 3)}.`,
        fitting
          ? `${withProgress(fitting)} has the model's keys.`
          : 'To resume, build the model as it was when it saved.',
      ),
      steps: fitting ? [passPath(scene, fitting.path, 'If that is the save that you mean, give the job this:')] : [],
    };
  };
  // Keys that a save lacks do not tell it from any other.
  return unexpected.length > 0 ? scene.identify(explain) : scene.search(scene.candidates().slice(0, 1), explain);
};
