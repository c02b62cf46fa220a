import { isJsonObject } from '../formats/json';
import { anyJson, jsonReader } from '../formats/json-file';
import type { Reader } from '../formats/reader';
import type { Checklist } from '../layout/checklist';
import type { Framework, LoaderMessage } from '../layout/framework';
import type { RestartRule } from '../model/artifact';
import { crashing, torn } from '../model/finding';
import { baseName, leadsDownwards, ROOT } from '../model/paths';
import { readUint64 } from '../model/source';
import { formatBytes } from '../text/wording';

const TEMP = /^(.+)\.orbax-checkpoint-tmp(-\d+)?$/;
const METADATA = '_CHECKPOINT_METADATA';
const OCDBT_MAGIC = 0x0cdb;

const RESTART_RULE: RestartRule = {
  name: 'Orbax',
  picks: 'highest',
  resumeWith: (path) => (/^\d+$/.test(baseName(path)) ? `manager.restore(${Number(baseName(path))})` : path),
};

const metadataReader = jsonReader('orbax', (json) => ({
  committed: typeof json.commit_timestamp_nsecs === 'number',
  items: isJsonObject(json.item_handlers) ? Object.keys(json.item_handlers).filter(leadsDownwards) : [],
}));

/** A manifest opens with a magic number of four bytes, and then its own length. */
const manifestReader: Reader = {
  key: 'ocdbt',
  async read(source) {
    const head = await source.read(0, 12);
    const length = head.length === 12 && head.readUInt16BE(0) === OCDBT_MAGIC ? readUint64(head, 4) : undefined;
    if (length === source.size) {
      return { finding: { verdict: 'whole', format: 'bytes', depth: 'quick', checksums: false, contents: {} } };
    }
    const expected = length === undefined ? 'with no whole header' : `where its header says ${formatBytes(length)}`;
    return { finding: torn(`Holds ${formatBytes(source.size)}, ${expected}.`) };
  },
};

async function inspectItem(checklist: Checklist, folder: string): Promise<void> {
  const path = (name: string): string => (folder === ROOT ? name : `${folder}/${name}`);
  await checklist.check(path('_METADATA'), anyJson);
  if (checklist.matching(/^(ocdbt\.process_\d+|manifest\.ocdbt)$/, folder).length === 0) return;
  await checklist.need(path('manifest.ocdbt'), manifestReader, {
    why: 'it is the index of the arrays beside it.',
    onLoad: { outcome: 'crashes', error: 'FileNotFoundError: Individual parameter subdirectory not found' },
  });
}

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /Found incomplete checkpoint at/,
    rank: 'symptom',
    meaning: 'The save was never committed, or is a copy that lacks its commit mark.',
    remedy: 'If it is a copy, compare it with the original before removing anything.',
    fits: (item) => item.format === 'folder' && item.status !== 'healthy',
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
      checklist.contents = {
        state: 'unclear',
        step: /^\d+$/.test(checklist.name) ? Number(checklist.name) : undefined,
      };
      // A step that has its name is restored without this file.
      const metadata = await checklist.check(METADATA, metadataReader, checklist.leftover !== undefined);
      const items = checklist.shapeOf(ROOT).subfolders;
      if (items.some((name) => TEMP.test(name)) || (checklist.leftover?.kind === 'temp' && !metadata?.committed)) {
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
      for (const folder of [ROOT, ...items]) await inspectItem(checklist, folder);
    },
  },
  messages: MESSAGES,
};
