#!/usr/bin/env node
import { Argument, Command, CommanderError, Option } from 'commander';
import { messageOf, Refusal, UntrustedMount } from '../../app/model/failure';
import { FIX_KINDS } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { version } from '../../package.json';
import { explain } from './commands/explain';
import { fix } from './commands/fix';
import { history, undo } from './commands/history';
import { latest } from './commands/latest';
import { merge, part, scanOnSlurm, split } from './commands/parts';
import { prune } from './commands/prune';
import { runs } from './commands/runs';
import { salvage } from './commands/salvage';
import { scan, type ScanOptions } from './commands/scan';
import { serve } from './commands/serve';
import { seal, verify } from './commands/sums';
import { purge } from './commands/trash';
import { printCompletion, SHELLS } from './completion';
import {
  age,
  collect,
  collectKinds,
  metricOption,
  modeOption,
  nonEmpty,
  numberBetween,
  passFlagsOn,
  watchOption,
  withReadOptions,
} from './options';
import { HOW_TO_TRUST, showProgress, warn } from './terminal';
import { hosts } from './with-folder';

const COULD_NOT_RUN = 2;
const MOST_PARTS = 10_000;
const PARTS_HELP = 'a new folder that every node sees, outside PATH; by default, under the current folder';

/** Sets the exit status from what the command returns. */
function exiting<Path, Options>(run: (path: Path, options: Options) => Promise<number>) {
  return async (path: Path, options: Options): Promise<void> => void (process.exitCode = await run(path, options));
}

const program = new Command('ckpt-triage')
  .description('Finds out why a training job will not resume, and mends its checkpoint folder.')
  .version(version)
  .enablePositionalOptions()
  .hook('preAction', (root, chosen) => (chosen === root ? undefined : passFlagsOn(root, chosen)))
  .exitOverride()
  .configureOutput({ outputError: (text, write) => write(text.split('\n').map(printable).join('\n')) });

function subcommand(
  name: string,
  description: string,
  statuses: string,
  [argument, meaning] = ['<path>', 'a checkpoint folder, or a folder of runs; HOST:PATH for one that ssh reaches'],
): Command {
  return program
    .command(name)
    .description(description)
    .argument<unknown>(argument, meaning, (text, earlier) =>
      argument.includes('...') ? collect(nonEmpty(text), earlier as string[] | undefined) : nonEmpty(text),
    )
    .addHelpText('after', `\nExit status: ${statuses}; 2 the command could not run.`);
}

withReadOptions(
  program.argument('[path]', 'the folder to open in the desktop window', nonEmpty).addOption(watchOption()),
).action(
  exiting(async (...args: Parameters<typeof import('./commands/window').openWindow>) =>
    (await import('./commands/window')).openWindow(...args),
  ),
);

withReadOptions(
  subcommand('scan', 'check and report; writes nothing', '0 no problem; 1 problems')
    .option('--deep', 'read every byte and verify every checksum')
    .option('--values', 'the same, and look for NaN in floating-point tensors')
    .option('--json', 'print the report as JSON')
    .option('--all', 'list healthy items too')
    .option('--slurm <tasks>', 'share the deep check out over a Slurm job array', numberBetween(1, MOST_PARTS, true))
    .option('--sbatch <option>', 'pass this to sbatch, as in --sbatch=--time=4:00:00; may be repeated', collect)
    .option('--parts <folder>', PARTS_HELP, nonEmpty),
).action(
  exiting((path: string, options: ScanOptions) =>
    options.slurm ? scanOnSlurm(path, options.slurm, options) : scan(path, options),
  ),
);

withReadOptions(
  subcommand(
    'runs',
    'print a row for each run: its state, step, last save, size, and how its job ended',
    '0 no problem; 1 problems',
    ['<paths...>', 'checkpoint folders, or folders of runs'],
  ).option('--json', 'print the rows as JSON'),
).action(exiting(runs));

withReadOptions(
  subcommand('fix', 'list the recommended fixes; apply them with --yes', '0 done; 1 a fix was refused or failed')
    .option('--deep', 'read every byte first')
    .option('--values', 'the same, and look for NaN in every tensor')
    .option('--yes', 'apply the fixes')
    .option('--no-trash', 'delete for good, for a disk too full for the trash')
    .option('--run <folder>', 'only in this run; may be repeated', collect)
    .option('--only <kinds>', `only these kinds: ${FIX_KINDS.join(', ')}`, collectKinds)
    .addOption(
      new Option('--id <id>', 'this fix, even if it is only offered; may be repeated')
        .argParser(collect)
        .conflicts(['run', 'only']),
    )
    .addOption(
      new Option('--back-to <save>', 'roll its run back to this save, by its path inside PATH')
        .argParser(nonEmpty)
        .conflicts(['run', 'only', 'id']),
    )
    .addOption(new Option('--shell', 'print the fixes as shell commands').conflicts(['yes', 'json', 'trash']))
    .option('--json', 'print the fixes, or their outcomes, as JSON'),
).action(exiting(fix));

withReadOptions(
  subcommand('undo', 'take back the last fix', '0 done; 1 refused').option(
    '--id <id>',
    'only this change, as "history" lists it; or put back this item, as "purge" lists it',
  ),
).action(exiting(undo));

withReadOptions(
  subcommand('history', 'list the changes that were made, the newest first', '0 done').option(
    '--json',
    'print them as JSON',
  ),
).action(exiting(history));

withReadOptions(
  subcommand('purge', 'list the trash; empty it for good with --yes', '0 done; 1 refused')
    .option('--yes', 'empty it')
    .option('--id <id>', "only this item, even if it holds a run's newest weights; may be repeated", collect),
).action(exiting(purge));

const fromOneUp = numberBetween(1, Infinity, true);

withReadOptions(
  subcommand('prune', 'list the saves that no rule keeps; move them to the trash with --yes', '0 done; 1 refused')
    .option('--keep-last <count>', 'keep this many of the newest saves of each series', fromOneUp)
    .option('--keep-every <steps>', 'keep one save for every so many steps', fromOneUp)
    .option(
      '--keep-best <count>',
      "keep this many of the best, by the framework's own record or by a validation metric",
      fromOneUp,
    )
    .addOption(metricOption())
    .addOption(modeOption())
    .option('--keep-within <age>', 'keep what was saved within this long of the newest, such as 36h or 2w', age)
    .option('--yes', 'deep-check the saves that stay, and move the others')
    .option('--no-trash', 'delete for good, for a disk too full for the trash')
    .option('--json', "print each save's fate as JSON"),
).action(exiting(prune));

withReadOptions(
  subcommand(
    'seal',
    'deep-check the saves, and add those that pass to a SHA256SUMS',
    '0 done; 1 refused, or a sealed file has changed',
  )
    .option('--accept-changes', 'take the new sums of files that have changed')
    .option('--drop-absent', 'drop the sums of files that have gone')
    .option('--json', 'print the outcome as JSON'),
).action(exiting(seal));

withReadOptions(
  subcommand(
    'verify',
    'hold every file against the SHA256SUMS that names it; it cannot run without one',
    '0 all match; 1 one differs, is absent or cannot be read',
  ).option('--json', 'print the outcome as JSON'),
).action(exiting(verify));

withReadOptions(
  subcommand(
    'latest',
    'print the newest checkpoint that a job can load',
    '0 found; 3 checkpoints, but none loadable, or the training has diverged; 4 none at all',
  )
    .option('--deep', 'read every byte of it first')
    .option('--best', "the best save in place of the newest, by the framework's own record or by a validation metric")
    .addOption(metricOption())
    .addOption(modeOption())
    .option(
      '--series <name>',
      'in a folder with several series of saves, this one: a name or a pattern such as "seed1_*"',
      nonEmpty,
    )
    .option('--json', 'print the answer, and what it rests on, as JSON'),
).action(exiting(latest));

withReadOptions(
  subcommand(
    'explain',
    'read a traceback or a log on standard input, and say which file is at fault',
    '0 explained; 1 nothing in it was recognised',
  )
    .option('--deep', 'read every byte first')
    .option('--json', 'print the explanation as JSON'),
).action(exiting(explain));

withReadOptions(
  subcommand(
    'salvage',
    'write what is whole in a torn file to a new, loadable one',
    '0 written; 1 nothing to salvage',
    ['<file>', 'a torch.save or safetensors file'],
  )
    .option('--out <new>', 'the file to write; without it, only says what can be had', nonEmpty)
    .option('--json', 'print the outcome as JSON'),
).action(exiting(salvage));

withReadOptions(
  subcommand('split', 'share a deep check out into parts, for any scheduler', '0 done')
    .requiredOption('--into <count>', 'how many parts', numberBetween(1, MOST_PARTS, true))
    .option('--values', 'look for NaN too')
    .option('--parts <folder>', PARTS_HELP, nonEmpty),
).action(exiting(split));

subcommand('part', 'run one part that "split" has made', '0 done', ['<parts>', 'the folder of parts'])
  .argument('<index>', "the part's number, from 0", numberBetween(0, MOST_PARTS, true))
  .action(exiting(part));

subcommand('merge', "report on a folder from its parts' results", '0 no problem; 1 problems', [
  '<parts>',
  'the folder of parts',
])
  .option('--json', 'print the report as JSON')
  .option('--all', 'list healthy items too')
  .action(exiting(merge));

withReadOptions(
  program
    .command('serve')
    .description('serve the same app on 127.0.0.1, for a browser or an SSH tunnel')
    .argument('[path]', 'the folder to open; nothing outside it can then be reached', nonEmpty)
    .option('--port <number>', 'the port; by default, any free one', numberBetween(0, 65_535, true))
    .addOption(watchOption()),
).action(exiting(serve));

program
  .command('completion')
  .description("print a script that completes this command's words and flags")
  .addArgument(new Argument('<shell>').choices(SHELLS))
  .action((shell: (typeof SHELLS)[number]) => printCompletion(program, shell));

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
  const isHelp = error instanceof CommanderError && error.exitCode === 0;
  process.exitCode = isHelp ? 0 : error instanceof Refusal ? 1 : COULD_NOT_RUN;
} finally {
  hosts.close();
}
