#!/usr/bin/env node
import { CommanderError, type Command } from 'commander';
import { messageOf, Refusal, UntrustedMount } from '../../app/model/failure';
import { diff, exportSave, show } from './commands/contents';
import { explain } from './commands/explain';
import { fix } from './commands/fix';
import { history, undo } from './commands/history';
import { latest } from './commands/latest';
import { merge, part, scanOnSlurm, split } from './commands/parts';
import { prune } from './commands/prune';
import { run } from './commands/unattended/run';
import { runs } from './commands/runs';
import { salvage } from './commands/salvage';
import { scan } from './commands/scan';
import { serve } from './commands/serve';
import { seal, verify } from './commands/sums';
import { purge } from './commands/trash';
import type { openWindow } from './commands/window';
import { watch } from './commands/unattended/watch';
import { printCompletion, type Shell } from './completion';
import { buildProgram, OWN_STATUS, type Options } from './program';
import { HOW_TO_TRUST, showProgress, warn } from './terminal';
import { hosts } from './with-folder';

const COULD_NOT_RUN = 2;

const program: Command = buildProgram(
  {
    ...{ runs, fix, undo, history, purge, prune, seal, verify, latest, explain, salvage, split, part, merge, serve },
    ...{ show, diff, export: exportSave, run, watch },
    scan: (path: string, options: Options<'scan'>) =>
      options.slurm ? scanOnSlurm(path, options.slurm, options) : scan(path, options),
    completion: (shell: Shell) => printCompletion(program, shell),
  },
  async (...args: Parameters<typeof openWindow>) => (await import('./commands/window')).openWindow(...args),
);

function crash(error: unknown): never {
  warn(`ckpt-triage: ${messageOf(error)}`);
  process.exit(COULD_NOT_RUN);
}

// A reader that has seen enough, such as `head`, is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => error.code === 'EPIPE' || crash(error));
process.stderr.on('error', () => undefined);
process.on('uncaughtException', crash);

try {
  await program.parseAsync();
} catch (error) {
  showProgress(undefined);
  if (!(error instanceof CommanderError)) warn(`ckpt-triage: ${messageOf(error)}`);
  if (error instanceof UntrustedMount) warn(HOW_TO_TRUST);
  const hasStatus = error instanceof CommanderError && (error.exitCode === 0 || error.code === OWN_STATUS);
  process.exitCode = hasStatus ? error.exitCode : error instanceof Refusal ? 1 : COULD_NOT_RUN;
} finally {
  hosts.close();
}
