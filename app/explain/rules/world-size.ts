import { groupBy } from '../../model/collections';
import { baseName, parentPath } from '../../model/files/paths';
import { type Item } from '../../model/report';
import { blankDigits, parseName } from '../../names/name';
import { formatNumber, sentences } from '../../text/wording';
import type { Diagnosis, Rule, Scene } from '../scene';
import { mergeStep, shell } from '../steps';
import { ABSENCE } from '../suspects';

/** The job has another number of ranks than wrote the save. */

const OTHER_SIZE =
  /(checkpoint|ckpt|sav).*world[ _]size|world[ _]size.*(checkpoint|ckpt|sav)|zero checkpoints paths are missing|\(TP, PP\) mismatch|ckpt_list/i;
const SIZE_IN_NAME = /(?:world_?size|ws)[_-]?(\d+)|rank[_-]?\d+[_-]of[_-](\d+)/;

const sizeInName = (name: string): number | undefined =>
  Number(SIZE_IN_NAME.exec(name)?.slice(1).find(Boolean)) || undefined;

/** The most files that differ only in a rank. */
function countRanks(files: Item[]): number {
  const ranked = files.filter(
    ({ path, rank, status }) =>
      status === 'healthy' && (rank ?? parseName(baseName(path)).ranks[0]) !== undefined && !/model-\d+-of-/.test(path),
  );
  const sets = groupBy(ranked, ({ path }) => `${parentPath(path)}/${blankDigits(baseName(path))}`);
  return Math.max(
    0,
    ...[...sets.values()].map(
      (own) => new Set(own.map(({ rank, path }) => rank ?? String(parseName(baseName(path)).ranks))).size,
    ),
  );
}

function explain(scene: Scene, save: Item, files: Item[], now: string): Diagnosis {
  const ranks = formatNumber(countRanks(files));
  const shards = scene.frameworks.findShards(files.map(({ path }) => path));
  const { sharding } = shards ?? {};
  const reshard = shards?.sharding.reshard?.(scene.jobPath(shards.folder));
  return {
    path: save.path,
    meaning: `${scene.nameOf(save.path)} is whole, but ${ranks} ranks wrote it, and ${now}.`,
    remedy: sentences(
      `Start the job with ${ranks} ranks again.`,
      sharding?.resharding ?? 'Each rank has a file of its own, and nothing in them says how to share them out anew.',
    ),
    steps: reshard
      ? [shell('To make that copy:', reshard)]
      : shards
        ? [mergeStep(scene, 'To merge the weights:', save, shards)]
        : [],
  };
}

/** The job opened a file whose name is that of the save's own files, but for a size or a rank beyond theirs. */
function byAbsentName(scene: Scene): Diagnosis | undefined {
  const absent = ABSENCE.test(scene.text)
    ? scene.given.find(({ role, path }) => role === 'error' && !scene.itemAt(path))?.path
    : undefined;
  if (absent === undefined) return undefined;
  const name = baseName(absent);
  const parsed = parseName(name);
  const withoutRanks = (text: string): string => text.replace(/(?<=(rank|size|ws|of|state|states)[_-]?)\d+/g, '#');
  const alike = scene.report.items.filter(
    ({ path }) => parentPath(path) === parentPath(absent) && withoutRanks(baseName(path)) === withoutRanks(name),
  );
  const [first] = alike;
  const save = first && scene.saveAround(first.path);
  if (!save || [save, ...alike].some(({ status }) => status !== 'healthy')) return undefined;
  const files = save.format === 'folder' ? scene.partsOf(save) : alike;
  const [wanted, saved] = [sizeInName(name), sizeInName(baseName(first.path))];
  if (wanted !== saved) return explain(scene, save, files, `the job looks for the files of ${wanted}`);
  const rank = Number(scene.frameworks.rankOf(name) ?? parsed.ranks[0]);
  return rank >= alike.length && countRanks(files) > 0
    ? explain(scene, save, files, `the job looks for a file of rank ${rank}`)
    : undefined;
}

export const otherWorldSize: Rule = (scene) => {
  const named = byAbsentName(scene);
  const [save] = OTHER_SIZE.test([scene.text, scene.frames.at(-1), scene.frames.at(-2)].join('\n'))
    ? scene.candidates()
    : [];
  const files = save ? scene.partsOf(save) : [];
  const now = /current world[ _]size(?: is)?\W*(\d+)/i.exec(scene.text)?.[1];
  if (named ?? (!save || countRanks(files) === 0 || Number(now) === countRanks(files))) return named;
  return {
    ...explain(scene, save, files, now ? `the job has ${now}` : 'the job seems to have another number'),
    isUnsure: !now,
  };
};
