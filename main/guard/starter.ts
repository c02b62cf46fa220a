import fs from 'node:fs/promises';
import type { Starter } from '../../app/model/launch';
import { markOf, THIS_PROCESS } from '../../app/storage/processes';

/** Who starts a job, as its record tells it to the next one. */

/** For Slurm, PBS, LSF and Grid Engine. Of these, only Slurm tells a job how often it has been requeued. */
const JOB_IDS = ['SLURM_JOB_ID', 'PBS_JOBID', 'LSB_JOBID', 'JOB_ID'];
const RANKS = ['RANK', 'OMPI_COMM_WORLD_RANK', 'PMI_RANK', 'SLURM_PROCID'];

const firstOf = (names: string[]): string | undefined => names.map((name) => process.env[name]).find(Boolean);

/** Containers on one host may share its name and not its processes, and a reboot gives the same ids out again. */
async function nameMachine(): Promise<string> {
  const marks = await Promise.all(
    [fs.readFile('/proc/sys/kernel/random/boot_id', 'utf8'), fs.readlink('/proc/self/ns/pid')].map((mark) =>
      mark.catch(() => ''),
    ),
  );
  return [THIS_PROCESS.host, ...marks].map((mark) => mark.trim()).join(' ');
}

export async function describeSelf(sentinel: number | undefined): Promise<Starter> {
  const { user, host, pid } = THIS_PROCESS;
  const id = firstOf(JOB_IDS);
  return {
    ...{ user, host, machine: await nameMachine(), run: await markOf(pid), rank: firstOf(RANKS) },
    sentinel: sentinel === undefined ? undefined : await markOf(sentinel),
    job: id === undefined ? undefined : { id, restarts: Number(process.env.SLURM_RESTART_COUNT) || 0 },
  };
}
