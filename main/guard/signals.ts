import { constants } from 'node:os';

/** The signals that are meant for a job, and that this system has. */
export const JOB_SIGNALS = (
  ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2', 'SIGALRM', 'SIGXCPU'] as const
).filter((signal) => signal in constants.signals);
