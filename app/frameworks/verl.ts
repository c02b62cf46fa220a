import { isJsonObject } from '../formats/json';
import { anyJson, jsonReader } from '../formats/json-file';
import type { Checklist } from '../layout/checklist';
import { describeAbsentRanks } from '../layout/folder-verdict';
import type { Framework, LoaderMessage } from '../layout/framework';
import { badAt, isBadItem } from '../layout/messages';
import type { RestartRule } from '../model/artifact';
import { isDefined } from '../model/collections';
import { baseName, childPath, leadsDownwards, ROOT } from '../model/files/paths';
import { shellQuote } from '../text/printable';
import { inspectDistributed, MOST_RANKS } from './distributed-checkpoint';
import { TRACKER } from './iteration-tracker';
import { inspectModel } from './model-folder';

const STEP = /^global_step_\d+$/;
const SHARD = /(?:^|\/)(model|optim|extra_state)_world_size_(\d+)_rank_\d+\.pt$/;
const ROLES = ['actor', 'critic'];
const LOADER_STATE = 'data.pt';

const RESTART_RULE: RestartRule = {
  name: 'verl',
  picks: 'pointer',
  pointerName: TRACKER,
  errorWithEmptyPointer: 'ValueError: invalid literal for int() with base 10',
  errorWithWeightsOnly: 'FileNotFoundError',
  startsOverWithoutTarget: true,
  loadsAnyClass: true,
  resumeWith: (path) => `trainer.resume_mode=resume_path trainer.resume_from_path=${shellQuote(path)}`,
};

/** The newer Megatron layout lists its pieces in this file, which it writes last. */
const MANIFEST = 'ckpt_contents.json';

const manifestReader = jsonReader('verl-manifest', ({ contents }) =>
  Object.values(isJsonObject(contents) ? contents : {}).flatMap((piece) =>
    isJsonObject(piece) && typeof piece.path === 'string' && leadsDownwards(piece.path) ? piece.path : [],
  ),
);

/** With no manifest, the pieces are looked for where they usually are. */
async function inspectPieces(checklist: Checklist, folder: string): Promise<void> {
  const manifest = childPath(folder, MANIFEST);
  const named = await checklist.need(manifest, manifestReader, {
    why: 'it is written last, so the save did not finish.',
  });
  const usual = ['model/huggingface', 'model/dist_ckpt', 'optimizer/dist_ckpt', 'extra/dist_ckpt'];
  const expectation = { why: `${manifest} names it.`, isIndexed: true };
  for (const piece of new Set(named ?? usual)) {
    const path = childPath(folder, piece);
    if (!checklist.has(path)) await (named && checklist.needTensors(path, expectation));
    else if (piece.endsWith('dist_ckpt')) await inspectDistributed(checklist, path);
    else await inspectModel(checklist, path);
  }
}

/** Checks one role's folder, whose names say how many ranks saved it. Returns whether it holds any state. */
async function inspectRole(checklist: Checklist, folder: string): Promise<boolean> {
  if ([MANIFEST, 'model', 'optimizer', 'extra'].some((name) => checklist.has(childPath(folder, name))))
    return inspectPieces(checklist, folder).then(() => true);
  const distributed = childPath(folder, 'dist_ckpt');
  if (checklist.has(distributed)) await inspectDistributed(checklist, distributed);
  await checklist.check(childPath(folder, 'fsdp_config.json'), anyJson, false);
  const shards = checklist.matching(SHARD, folder).map((path) => SHARD.exec(baseName(path)) as RegExpExecArray);
  const ranks = Math.min(Number(shards[0]?.[2] ?? 0), MOST_RANKS);
  const kinds = new Set(shards.map(([, kind]) => kind).filter(isDefined));
  const wanted = [...kinds].flatMap((kind) =>
    Array.from({ length: ranks }, (_, rank) => ({
      rank,
      path: childPath(folder, `${kind}_world_size_${ranks}_rank_${rank}.pt`),
    })),
  );
  const why = `it was saved by ${ranks} ranks.`;
  await Promise.all(wanted.map(({ path }) => checklist.needTensors(path, { why })));
  const absent = wanted.filter(({ path }) => !checklist.has(path)).map(({ rank }) => rank);
  if (absent.length > 0) checklist.notes.push(describeAbsentRanks(absent));
  // The export is all that a job saves if it is told so. Beside shards, a restart does not read it.
  return shards.length > 0 || checklist.has(distributed) || inspectModel(checklist, childPath(folder, 'huggingface'));
}

async function inspect(checklist: Checklist): Promise<void> {
  checklist.restartRule = RESTART_RULE;
  const roles = ROLES.filter((role) => checklist.has(role));
  // Which roles and kinds are saved is the job's choice, so the saves before show what this one lacks.
  checklist.isLearned = !roles.some((role) => checklist.has(childPath(role, MANIFEST)));
  checklist.optional = /^data\.pt$|(^|\/)(huggingface|lora_adapter)\/|\.json$/;
  const holdsState = await Promise.all((roles.length > 0 ? roles : [ROOT]).map((role) => inspectRole(checklist, role)));
  await checklist.checkAll([LOADER_STATE]);
  if (roles.length === 0 && !holdsState[0] && checklist.has(LOADER_STATE)) {
    checklist.dataBecause = "verl has pruned this step, and left only its data loader's state";
    return;
  }
  for (const [index, holds] of holdsState.entries())
    if (!holds)
      await checklist.needTensors(childPath(roles[index] ?? ROOT, 'model_world_size_*_rank_*.pt'), {
        why: 'the folder holds no shards.',
      });
  if (!checklist.has(LOADER_STATE))
    checklist.notes.push(`It has no ${LOADER_STATE}, so the data loader would start from its beginning.`);
}

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /No such file or directory: .*_world_size_\d+_rank_\d+\.pt/,
    rank: 'framework',
    meaning: "One of verl's shards is absent, or the job now has another number of ranks than it saved with.",
    remedy: "Restart with the number of ranks in the files' names, or resume from the save before.",
    fits: badAt(SHARD),
  },
  {
    pattern: /Checkpoint tracker file does not exist/,
    rank: 'framework',
    meaning: 'verl found no tracker, and has started from step 0.',
    remedy: 'Stop the job, and write a tracker that names the newest intact step.',
    fits: isBadItem,
  },
];

/** Each rank writes its own shards into `global_step_N/ROLE/`. Then come the data loader's state and the tracker. */
export const verl: Framework = {
  folder: {
    claimsNeighbours: true,
    recognises: ({ name, files, below = [], subfolders, siblings }) =>
      STEP.test(name) &&
      ([...files, ...below].some((path) => SHARD.test(path)) ||
        below.some((path) => /^actor\/((\w+\/)?dist_ckpt\/|ckpt_contents\.json$)/.test(path)) ||
        (!!siblings?.has(TRACKER) && (subfolders.includes('actor') || files.includes(LOADER_STATE)))),
    resembles: ({ entries }) => [...entries.keys()].every((name) => name === LOADER_STATE || ROLES.includes(name)),
    inspect,
  },
  sharding: {
    noun: "verl's FSDP shards",
    file: SHARD,
    merge: (folder, out) =>
      `python -m verl.model_merger merge --backend fsdp --local_dir ${shellQuote(folder)} --target_dir ${shellQuote(out)}`,
    resharding:
      'verl cannot reshard them. It can merge the weights, to start a new training from, but not the optimizer.',
  },
  ranks: [/_world_size_\d+_rank_(\d+)\.pt$/],
  messages: MESSAGES,
};
