import { anyJson } from '../formats/json-file';
import type { Checklist } from '../layout/checklist';
import { describeAbsentRanks } from '../layout/folder-verdict';
import type { Framework, LoaderMessage } from '../layout/framework';
import { badAt, isBadItem } from '../layout/messages';
import type { RestartRule } from '../model/artifact';
import { isDefined } from '../model/collections';
import { baseName, childPath, ROOT } from '../model/files/paths';
import { torn } from '../model/finding';
import { shellQuote } from '../text/printable';
import { inspectDistributed, MOST_RANKS } from './distributed-checkpoint';
import { TRACKER } from './iteration-tracker';

const STEP = /^global_step_\d+$/;
const SHARD = /(?:^|\/)(model|optim|extra_state)_world_size_(\d+)_rank_\d+\.pt$/;
const ROLES = ['actor', 'critic'];
const LOADER_STATE = 'data.pt';

const RESTART_RULE: RestartRule = {
  name: 'verl',
  picks: 'pointer',
  pointerName: TRACKER,
  errorWithEmptyPointer: 'ValueError: invalid literal for int() with base 10',
  startsOverWithoutTarget: true,
  loadsAnyClass: true,
  resumeWith: (path) => `trainer.resume_mode=resume_path trainer.resume_from_path=${shellQuote(path)}`,
};

/** Checks one role's folder, whose names say how many ranks saved it. Returns whether it holds any state. */
async function inspectRole(checklist: Checklist, folder: string): Promise<boolean> {
  const distributed = childPath(folder, 'dist_ckpt');
  if (checklist.has(distributed)) await inspectDistributed(checklist, distributed);
  await checklist.check(childPath(folder, 'fsdp_config.json'), anyJson, false);
  const shards = checklist.matching(SHARD, folder).map((path) => SHARD.exec(baseName(path)) as RegExpExecArray);
  const ranks = Math.min(Number(shards[0]?.[2] ?? 0), MOST_RANKS);
  const kinds = new Set(['model', ...shards.map(([, kind]) => kind).filter(isDefined)]);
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
  return shards.length > 0 || checklist.has(distributed);
}

async function inspect(checklist: Checklist): Promise<void> {
  checklist.restartRule = RESTART_RULE;
  const roles = ROLES.filter((role) => checklist.has(role));
  // Which roles and kinds are saved is the job's choice, so the saves before show what this one lacks.
  checklist.isLearned = true;
  checklist.optional = /^data\.pt$|(^|\/)(huggingface|lora_adapter)\/|\.json$/;
  const holdsState = await Promise.all((roles.length > 0 ? roles : [ROOT]).map((role) => inspectRole(checklist, role)));
  await checklist.checkAll([LOADER_STATE]);
  if (roles.length === 0 && !holdsState[0] && checklist.has(LOADER_STATE)) {
    checklist.dataBecause = "verl has pruned this step, and left only its data loader's state";
    return;
  }
  for (const [index, holds] of holdsState.entries())
    if (!holds) checklist.faults.push(torn(`${roles[index] ?? 'It'} holds no shards.`));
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
        below.some((path) => path.startsWith('actor/dist_ckpt/')) ||
        (!!siblings?.has(TRACKER) && (subfolders.includes('actor') || files.includes(LOADER_STATE)))),
    resembles: ({ entries }) => [...entries.keys()].every((name) => name === LOADER_STATE || ROLES.includes(name)),
    inspect,
  },
  ranks: [/_world_size_\d+_rank_(\d+)\.pt$/],
  messages: MESSAGES,
};
