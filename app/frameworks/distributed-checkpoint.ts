import { dcpMetadataReader, NO_METADATA, type DcpMetadata } from '../formats/dcp/metadata';
import { dcpShardReader } from '../formats/dcp/shard';
import type { Reader } from '../formats/reader';
import { TORCH_CLAIM } from '../formats/torch';
import type { Checklist } from '../layout/checklist';
import { describeAbsentRanks } from '../layout/folder-verdict';
import type { Framework, LoaderMessage } from '../layout/framework';
import { badAt } from '../layout/messages';
import type { Shape } from '../layout/shape';
import type { RestartRule } from '../model/artifact';
import { baseName, childPath, ROOT } from '../model/files/paths';
import { isNumbered, parseName } from '../names/name';
import { shellQuote } from '../text/printable';
import { formatDuration } from '../text/wording';

const SHARD = /^__(\d+)_\d+\.distcp$/;
const KEYED_SHARD = /^[\da-f]{64}$/;
const METADATA = /^(__(\d+))?\.metadata(\.tmp)?$/;
/** The metadata is written after every shard, so more than a skew between nodes' clocks is suspicious. */
const MUCH_NEWER_MS = 120_000;
/** Keeps a rank number in a stray name from making up millions of absent parts. */
export const MOST_RANKS = 100_000;

export const DISTRIBUTED_RULE: RestartRule = {
  name: 'PyTorch distributed checkpoint',
  picks: 'highest',
  guess: true,
  resumeWith: (path) => `dcp.load(state, checkpoint_id=${JSON.stringify(path)})`,
};

/** Other tools have a `.metadata` too, and name files by their hashes. */
export function isDistributedCheckpoint(shape: Shape): boolean {
  const { files } = shape;
  if (!files.some((name) => SHARD.test(name) || METADATA.test(name))) return false;
  if (shape.subfolders.map(parseName).some(isNumbered)) return false;
  if (files.some((name) => SHARD.test(name))) return true;
  const [metadata, shards] = [METADATA, KEYED_SHARD].map((pattern) => files.filter((name) => pattern.test(name)));
  if (metadata?.length && shards?.length) return true;
  const named = isNumbered(parseName(shape.name)) || parseName(shape.name).hasCheckpointStem;
  return named && metadata?.length !== 0 && holdsOnlyItsFiles(shape);
}

/** A file of the 1.12 layout. The metadata has counted the tensor that it holds, or holds a part of. */
const keyedShardReader: Reader = {
  key: 'keyed shard',
  async read(source, depth, formats) {
    const finding = await formats.check(source, TORCH_CLAIM, depth);
    if (!finding || finding.verdict === 'unreadable') return { finding };
    return { finding: { ...finding, facts: {} } };
  },
};

function holdsOnlyItsFiles({ entries }: Shape): boolean {
  return [...entries].every(([name, kind]) => kind === 'file' && (METADATA.test(name) || KEYED_SHARD.test(name)));
}

/** Checks the distributed checkpoint in `folder`, which may be one part of a larger checkpoint. Returns its keys' first names, if it has a whole metadata. */
export async function inspectDistributed(checklist: Checklist, folder: string): Promise<string[] | undefined> {
  const paths = metadataPaths(checklist, folder);
  const expectation = {
    why: 'it is written last, so the save was never committed.',
    onLoad: { outcome: 'crashes', error: NO_METADATA },
  } as const;
  const absentRanks: number[] = [];
  const [holders] = await Promise.all(
    paths.map(async (path) => {
      const metadata = await checklist.need(path, dcpMetadataReader, expectation);
      const rank = METADATA.exec(baseName(path))?.[2];
      if (rank && !checklist.has(path) && !checklist.has(`${path}.tmp`)) absentRanks.push(Number(rank));
      if (metadata) absentRanks.push(...(await checkShards(checklist, folder, path, metadata)));
      return metadata?.holders;
    }),
  );
  if (absentRanks.length > 0) checklist.notes.push(describeAbsentRanks(absentRanks));
  return holders;
}

/** The metadata files: one for the folder, or one for each rank up to the highest that has left anything. */
function metadataPaths(checklist: Checklist, folder: string): string[] {
  const names = [...checklist.shapeOf(folder).entries.keys()];
  const isRankLocal = !names.includes('.metadata') && names.some((name) => METADATA.exec(name)?.[2] !== undefined);
  if (!isRankLocal) return [childPath(folder, '.metadata')];
  const ranks = names.map((name) => Number(METADATA.exec(name)?.[2] ?? SHARD.exec(name)?.[1] ?? 0));
  const length = Math.min(ranks.reduce((a, b) => Math.max(a, b)) + 1, MOST_RANKS);
  return Array.from({ length }, (_, rank) => childPath(folder, `__${rank}.metadata`));
}

/** Returns the ranks whose shards are absent. */
async function checkShards(
  checklist: Checklist,
  folder: string,
  index: string,
  { files }: DcpMetadata,
): Promise<number[]> {
  const why = `${baseName(index)} names it.`;
  await Promise.all(
    [...files].map(([name, spans]) =>
      checklist.need(childPath(folder, name), spans.count > 0 ? dcpShardReader(spans) : keyedShardReader, {
        why,
        isIndexed: true,
        noun: KEYED_SHARD.test(childPath(folder, name)) ? 'shard' : undefined,
      }),
    ),
  );

  const modified = (path: string): number => checklist.tree.entries.get(path)?.content.modified ?? -Infinity;
  const lead = [...files.keys()].reduce(
    (most, name) => Math.max(most, modified(childPath(folder, name)) - modified(index)),
    0,
  );
  if (lead > MUCH_NEWER_MS && !checklist.warnings.includes('mixed-steps')) {
    checklist.warnings.push('mixed-steps');
    checklist.notes.push(
      `A shard is ${formatDuration(lead)} newer than ${baseName(index)}. A later save may have overwritten part of the folder, though a plain copy does that too.`,
    );
  }
  const absent = [...files.keys()].filter((name) => !checklist.has(childPath(folder, name)));
  return absent.flatMap((name) => SHARD.exec(name)?.slice(1).map(Number) ?? []);
}

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /metadata is None/,
    rank: 'file',
    meaning: "A distributed checkpoint's .metadata is absent, empty or cut.",
    remedy: 'Promote a whole .metadata.tmp if every shard is whole. Otherwise resume from the save before.',
    fits: badAt(/\.metadata$/),
  },
  {
    pattern: /No such file or directory: .*\.distcp/,
    rank: 'file',
    meaning: 'A shard of a distributed checkpoint is absent.',
    remedy: "Look for it on the other nodes' disks. Never borrow one from another step.",
    fits: badAt(/\.distcp$/),
  },
];

export const distributedCheckpoint: Framework = {
  nested: { recognises: isDistributedCheckpoint, inspect: inspectDistributed },
  folder: {
    recognises: (shape) =>
      isDistributedCheckpoint(shape) ||
      (/^(step|iter|epoch|checkpoint|ckpt)[-_]?\d+$/i.test(shape.name) &&
        shape.entries.size > 0 &&
        holdsOnlyItsFiles(shape)),
    resembles: holdsOnlyItsFiles,
    async inspect(checklist) {
      checklist.restartRule = DISTRIBUTED_RULE;
      checklist.isLearned = true;
      checklist.isCommitted = (await inspectDistributed(checklist, ROOT)) !== undefined;
    },
  },
  sharding: {
    noun: "a distributed checkpoint's shards",
    file: SHARD,
    merge: (folder, out) =>
      `python -m torch.distributed.checkpoint.format_utils dcp_to_torch ${shellQuote(folder)} ${shellQuote(`${out}.pt`)}`,
    resharding:
      'A distributed checkpoint is resharded as it is loaded, but whatever each rank has saved beside it is not.',
  },
  ranks: [/(?:^|\/)__(\d+)(?:_\d+\.distcp|\.metadata)$/],
  messages: MESSAGES,
};
