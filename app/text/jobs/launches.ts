import type { Counters, FirstSave, Handed, JobExit, Launch, Starter } from '../../model/launch';
import { formatNumber, formatTime, sentences } from '../wording';

/** The words for what `run` has done and seen. */

const UNITS: [keyof Counters, string][] = [
  ['step', 'step'],
  ['optimizerStep', 'optimizer step'],
  ['epoch', 'epoch'],
  ['namedStep', 'step'],
  ['namedEpoch', 'epoch'],
];

/** "step 1,200", by the first counter that `other` has too. Empty if there is none. */
export function describeCounters(counters: Counters, other = counters): string {
  const [key, unit] = UNITS.find(([one]) => counters[one] !== undefined && other[one] !== undefined) ?? [];
  return key ? `${unit} ${formatNumber(counters[key] ?? 0)}` : '';
}

export function describeHanded({ path, counters }: Handed): string {
  const progress = describeCounters(counters);
  return progress ? `${path} (${progress})` : path;
}

export function describeStarter(by: Starter | undefined): string {
  if (!by) return 'a job whose record cannot be read';
  return by.job
    ? `job ${by.job.id} of ${by.user} on ${by.host}`
    : `the job of ${by.user} on ${by.host} (process ${by.run.pid})`;
}

export function describeRival(launch: Launch | undefined, asker: Starter): string {
  const isSameJob = launch?.by.job?.id === asker.job?.id;
  if (launch && isSameJob && launch.by.rank !== undefined && asker.rank !== undefined && launch.by.rank !== asker.rank)
    return `"run" has been started once for each rank: this is rank ${asker.rank}, and rank ${launch.by.rank} has the folder. Start it once, around the launcher, as in: ckpt-triage run DIR -- srun python train.py`;
  const since = launch ? `, since ${formatTime(launch.time)}` : '';
  const child = launch?.child ? ` Its command is process ${launch.child.pid}.` : '';
  return `This folder is in use by ${describeStarter(launch?.by)}${since}.${child}`;
}

export const describeFirstSave = ({ path, verdict, why }: FirstSave): string =>
  verdict === 'continues'
    ? `Its first save was ${path}.`
    : verdict === 'unclear'
      ? `The job's first save, ${path}, is not known to continue the training: ${why}.`
      : `The job started over, as its first save, ${path}, shows: ${why}.`;

export function describeExit({ status, signal, wasSignalled }: JobExit): string {
  return signal
    ? `Its command was ended by ${signal}.`
    : `Its command exited with status ${status}${wasSignalled ? ' after a signal' : ''}.`;
}

export function describeLaunch({ handed, firstSave, wasTakenBack, ended }: Launch): string {
  return sentences(
    handed ? `A job was started from ${describeHanded(handed)}.` : 'A job was started afresh.',
    firstSave ? describeFirstSave(firstSave) : ended && 'No new save of it was seen.',
    wasTakenBack
      ? 'What it wrote was moved to the trash.'
      : ended && (ended.exit ? describeExit(ended.exit) : 'It was killed.'),
  );
}
