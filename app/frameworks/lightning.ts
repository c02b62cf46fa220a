import { scalarOf, type StorageReader } from '../formats/facts/scalars';
import { entriesOf, fieldOf, type Value } from '../formats/pickle/values';
import { readTorchObject } from '../formats/torch/object';
import type { Checklist } from '../layout/checklist';
import type { BestRecord, Framework, LoaderMessage, RunFiles } from '../layout/framework';
import type { Shape } from '../layout/shape';
import type { RestartRule } from '../model/artifact';
import { guessed, known } from '../model/evidence';
import { ROOT } from '../model/files/paths';
import { crashing, torn } from '../model/finding';
import { inspectDeepSpeed } from './deepspeed';
import { inspectDistributed, isDistributedCheckpoint } from './distributed-checkpoint';

const LAST = /^last(-v\d+)?\.ckpt$/;
/** It writes only those, but takes a user's `last_backup.ckpt` too. */
const TAKEN_FOR_LAST = /^last.*\.ckpt$/;
/** It saves these when Slurm signals a requeue. */
const REQUEUE = /^hpc_ckpt_\d+\.ckpt$/;

const BY_EPOCH = /(epoch|step)=\d+.*\.ckpt$/;
const META = 'meta.pt';

const LIGHTNING = {
  name: 'Lightning',
  // Each callback keeps its own series, and any one file resumes the run.
  tiesSeries: true,
  neverOverwrites: true,
  errorWithWeightsOnly: 'Trying to restore optimizer state but checkpoint contains only the model.',
  resumeWith: (path: string) => `trainer.fit(model, ckpt_path=${JSON.stringify(path)})`,
};

/** With `ckpt_path="last"` it takes the most recently modified `last*.ckpt`, and never an epoch's file. */
const BY_LAST: RestartRule = { ...LIGHTNING, picks: 'last-modified', sees: TAKEN_FOR_LAST };
const BY_PATH: RestartRule = { ...LIGHTNING, picks: 'highest', guess: true };
/** Under Slurm, a job that is given no path loads these by itself. One that asks for "last" does not. */
const BY_REQUEUE: RestartRule = { ...BY_PATH, sees: REQUEUE };
const BY_LAST_OR_REQUEUE: RestartRule = {
  ...BY_LAST,
  doubt: guessed(
    'That is so if the job asks for "last". If it gives no path, under Slurm it loads its highest hpc_ckpt file.',
  ),
};

/** The copy of the newest save that the job keeps, if it is gone, and whether the job kept it in this very folder. */
function findLostLast({ names, facts, location }: RunFiles): { name: string; isHere: boolean } | undefined {
  const path = facts.lastPath?.split(/[\\/]/) ?? [];
  const name = path.pop();
  if (
    !name ||
    !LAST.test(name) ||
    names.some((one) => one.startsWith('last')) ||
    !names.some((one) => BY_EPOCH.test(one))
  )
    return undefined;
  // A mount may give the folder another path, so only the ends are compared.
  return { name, isHere: path.slice(-2).join('/') === location.split('/').slice(-2).join('/') };
}

const isOwnFolder = (shape: Shape): boolean =>
  shape.name.endsWith('.ckpt') &&
  (shape.subfolders.includes('checkpoint') ||
    (isDistributedCheckpoint(shape) &&
      (shape.entries.has(META) ||
        ((LAST.test(shape.name) || BY_EPOCH.test(shape.name)) && !shape.entries.has('metadata.json')))));

/** With DeepSpeed or FSDP, a `.ckpt` is a folder. The run's restart rule is the same as for files. */
async function inspect(checklist: Checklist): Promise<void> {
  if (!checklist.has('checkpoint')) {
    await inspectDistributed(checklist, ROOT);
    return checklist.needTensors(META, { why: 'it is written last, so the save did not finish.' });
  }
  await inspectDeepSpeed(checklist, 'checkpoint');
  if (!checklist.tree.entries.get('latest')?.content.size)
    checklist.faults.push(
      crashing(torn('Its file called latest is absent or empty.'), 'DeepSpeed was unable to load the checkpoint'),
    );
}

/** The saves that one `ModelCheckpoint` ranks. Without a monitor, it calls its newest save the best. */
async function rankSaves(state: Value, readStorage: StorageReader): Promise<string[]> {
  const best = fieldOf(state, 'best_model_path');
  if (typeof best !== 'string' || best === '' || typeof fieldOf(state, 'monitor') !== 'string') return [];
  const bestScore = (await scalarOf(fieldOf(state, 'best_model_score'), readStorage)) ?? NaN;
  const others: { path: string; distance: number }[] = [];
  for (const [path, score] of entriesOf(fieldOf(state, 'best_k_models'))) {
    // The distance from the best score ranks them whether low or high is good.
    const distance = Math.abs(((await scalarOf(score, readStorage)) ?? NaN) - bestScore);
    if (typeof path === 'string' && path !== best && Number.isFinite(distance)) others.push({ path, distance });
  }
  return [best, ...others.sort((a, b) => a.distance - b.distance).map(({ path }) => path)];
}

const BEST_RECORD: BestRecord = {
  fileOf: (name, files) => (!name.endsWith('.ckpt') ? undefined : !files ? ROOT : files.has(META) ? META : undefined),
  async read(source) {
    const object = await readTorchObject(source);
    if (!object) return [];
    const callbacks = entriesOf(fieldOf(object.value, 'callbacks'));
    return Promise.all(callbacks.map(([, state]) => rankSaves(state, object.readStorage)));
  },
};

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /checkpoint contains only the model/,
    rank: 'no-damage',
    meaning: 'This is not damage. The file holds weights only.',
    remedy: 'Resume from a checkpoint with optimizer state.',
  },
];

export const lightning: Framework = {
  restartRuleOf(run) {
    const lost = findLostLast(run);
    const isRequeued = run.names.some((name) => REQUEUE.test(name));
    if (lost?.isHere || run.names.some((name) => LAST.test(name))) return isRequeued ? BY_LAST_OR_REQUEUE : BY_LAST;
    if (isRequeued) return BY_REQUEUE;
    if (lost) {
      const warning = `Its job kept a ${lost.name}, which is not here. A restart that asks for "last" would start from step 0.`;
      return { ...BY_LAST, guess: true, warning };
    }
    return run.names.some((name) => /epoch=\d+.*\.ckpt$/.test(name)) ? BY_PATH : undefined;
  },
  absentFromRun(run) {
    const lost = findLostLast(run);
    const evidence = known(
      'The newest save says that its job keeps this file here. Lightning removes it before making it again.',
    );
    return lost?.isHere ? { name: lost.name, evidence } : undefined;
  },
  folder: { ownNames: /^(last(-v\d+)?|.*epoch=\d+.*)\.ckpt$/, recognises: isOwnFolder, inspect },
  bestRecord: BEST_RECORD,
  messages: MESSAGES,
};
