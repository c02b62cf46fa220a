import { isJsonObject } from '../formats/json';
import { cutJsonReader, jsonReader } from '../formats/json-file';
import type { Checklist } from '../layout/checklist';
import type { Framework, LoaderMessage } from '../layout/framework';
import { isBadItem } from '../layout/messages';
import type { RestartRule } from '../model/artifact';
import { guessed } from '../model/evidence';
import { baseName, childPath, leadsDownwards, ROOT } from '../model/files/paths';
import { crashing, torn } from '../model/finding';
import { countOf } from '../text/wording';
import { inspectArrays } from './orbax-arrays';

const TEMP = /^(.+)\.orbax-checkpoint-tmp(-\d+)?$/;
const METADATA = '_CHECKPOINT_METADATA';

const ARRAY_TYPES: unknown[] = ['np.ndarray', 'jax.Array', 'scalar'];
const JSON_FILE = /\/metadata$|^metrics\/metrics$|(^|\/)(_sharding|_strings\.json|\.zarray|zarr\.json)$/;

const RESTART_RULE: RestartRule = {
  name: 'Orbax',
  picks: 'highest',
  resumeWith: (path) => (/^\d+$/.test(baseName(path)) ? `manager.restore(${Number(baseName(path))})` : path),
};

const metadataReader = jsonReader('orbax', (json) => ({
  committed: typeof json.commit_timestamp_nsecs === 'number',
  awaitsCommit: json.commit_timestamp_nsecs === null,
  items: isJsonObject(json.item_handlers) ? Object.keys(json.item_handlers).filter(leadsDownwards) : [],
}));

const isStoredArray = (leaf: unknown): boolean => {
  const value = isJsonObject(leaf) ? leaf.value_metadata : undefined;
  return isJsonObject(value) && !value.skip_deserialize && ARRAY_TYPES.includes(value.value_type);
};

/** How many arrays an item's metadata lists. Other handlers, such as JSON's, write no such file. */
const itemReader = jsonReader('orbax item', ({ tree_metadata: tree }) => ({
  arrays: isJsonObject(tree) ? Object.values(tree).filter(isStoredArray).length : 0,
}));

async function inspectItem(checklist: Checklist, folder: string): Promise<void> {
  const listed = (await checklist.check(childPath(folder, '_METADATA'), itemReader))?.arrays ?? 0;
  const found = await inspectArrays(checklist, folder);
  // Older releases keep small arrays in one msgpack file.
  if (found >= listed || checklist.has(childPath(folder, 'checkpoint'))) return;
  const item = folder === ROOT ? 'It' : `Its item ${folder}`;
  checklist.faults.push(torn(`${item} lists ${countOf(listed, 'array')}, but holds ${found || 'none'}.`));
}

/** The JSON files that have no reader of their own. A restore that is given its target does without `_sharding`. */
async function inspectJsonFiles(checklist: Checklist): Promise<void> {
  const paths = [...checklist.tree.entries].flatMap(([path, { content }]) =>
    content.kind === 'file' && JSON_FILE.test(path) ? path : [],
  );
  await Promise.all(paths.map((path) => checklist.needIfFound(path, cutJsonReader)));
  checklist.makeOptional(paths.filter((path) => baseName(path) === '_sharding'));
}

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /Found incomplete checkpoint at/,
    rank: 'symptom',
    meaning: 'The save was never committed, or is a copy that lacks its commit mark.',
    remedy: 'If it is a copy, compare it with the original before removing anything.',
    fits: (item) => item.format === 'folder' && item.status !== 'healthy',
  },
  {
    pattern: /(OUT_OF_RANGE|DATA_LOSS|FAILED_PRECONDITION|NOT_FOUND): Error (reading|opening) .*(OCDBT|zarr)/,
    rank: 'file',
    meaning: "A file that holds Orbax's arrays, or their manifest, is cut short or absent.",
    fits: isBadItem,
  },
  {
    pattern: /No structure could be identified for the checkpoint at/,
    rank: 'framework',
    meaning: 'The _METADATA of an Orbax save is not there.',
    fits: isBadItem,
  },
];

/** Writes a step and each of its items under a temp name. Items are renamed first, and then the step. */
export const orbax: Framework = {
  leftover(name) {
    const of = TEMP.exec(name)?.[1];
    return of === undefined ? undefined : { kind: 'temp', of };
  },
  folder: {
    recognises: (shape) =>
      shape.entries.has(METADATA) ||
      (/^\d+$/.test(shape.name) && shape.subfolders.some((name) => (TEMP.exec(name)?.[1] ?? name) === 'default')),
    async inspect(checklist) {
      checklist.restartRule = RESTART_RULE;
      checklist.facts = {
        mayHoldMore: true,
        step: /^\d+$/.test(checklist.name) ? Number(checklist.name) : undefined,
      };
      // A step that has its name is restored without this file.
      const metadata = await checklist.check(METADATA, metadataReader, checklist.leftover !== undefined);
      const items = checklist.shapeOf(ROOT).subfolders;
      // In commit-file mode a step has its final name from the start, and its commit time and mark come last.
      const isUnmarked = metadata?.awaitsCommit && !checklist.has('commit_success.txt');
      const isOnlyBegun = (item: string): boolean => checklist.matching(/^(_METADATA|metadata)$/, item).length === 0;
      if (isUnmarked)
        checklist.doubt = guessed('It was never marked as committed, so Orbax may pass it over or refuse it.');
      if (
        (isUnmarked && items.some(isOnlyBegun)) ||
        items.some((name) => TEMP.test(name)) ||
        (checklist.leftover?.kind === 'temp' && !metadata?.committed)
      ) {
        checklist.faults.push(torn('It was never committed.'));
        return;
      }
      const absent = metadata?.items.filter((name) => !checklist.has(name)) ?? [];
      const empty = items.filter((name) => checklist.shapeOf(name).entries.size === 0);
      if (checklist.matching(/^(?!_CHECKPOINT_METADATA$)/).length === 0) {
        checklist.faults.push(
          crashing(torn('It holds no items.'), 'ValueError: Must provide `args` of type `Composite`'),
        );
      } else for (const name of [...absent, ...empty]) checklist.faults.push(torn(`Its item ${name} is not there.`));
      for (const folder of checklist.has('_METADATA') ? [ROOT] : [ROOT, ...items]) await inspectItem(checklist, folder);
      await inspectJsonFiles(checklist);
    },
  },
  messages: MESSAGES,
};
