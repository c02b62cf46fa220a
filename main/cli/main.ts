#!/usr/bin/env node
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { messageOf, Refusal } from '../../app/failure';
import { FIX_KINDS, WATCH_MODES } from '../../app/report';
import { printable } from '../../app/text/printable';
import { version } from '../../package.json';
import { DEFAULT_OPTIONS } from '../window-options';
import { explain } from './explain';
import { fix } from './fix';
import { salvage } from './salvage';
import { latest, scan } from './scan';
import { showProgress, warn } from './terminal';
import { purge, undo } from './trash';

const COULD_NOT_RUN = 2;
/** A timer cannot count further. */
const LONGEST_TIMEOUT_SECONDS = 2_000_000;

function numberBetween(least: number, most: number, whole = false): (text: string) => number {
  return (text) => {
    const value = text.trim() === '' ? NaN : Number(text);
    if (value >= least && value <= most && (!whole || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(
      `Give a ${whole ? 'whole ' : ''}number from ${least}${most < Infinity ? ` to ${most}` : ' up'}.`,
    );
  };
}

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

function collectKinds(text: string, earlier: string[] = []): string[] {
  const kinds = text.split(',');
  if (kinds.every((kind) => FIX_KINDS.some((known) => known === kind))) return [...earlier, ...kinds];
  throw new InvalidArgumentError(`The kinds are ${FIX_KINDS.join(', ')}.`);
}

/** An unset shell variable must not mean the current folder. */
function nonEmpty(path: string): string {
  if (path === '') throw new InvalidArgumentError('It is empty.');
  return path;
}

function withReadOptions(command: Command): Command {
  return command
    .option(
      '--timeout <seconds>',
      'how long one file operation may go unanswered',
      numberBetween(0.01, LONGEST_TIMEOUT_SECONDS),
      DEFAULT_OPTIONS.timeout,
    )
    .option(
      '--quiet-for <seconds>',
      'how long a save must be unmodified to count as abandoned',
      numberBetween(0, Infinity),
      DEFAULT_OPTIONS.quietFor,
    )
    .addOption(
      new Option('--exclude <glob>', 'skip matching files and folders; may be repeated')
        .argParser(collect)
        .default([], 'none'),
    )
    .option('--jobs <count>', 'how many files to read at once', numberBetween(1, 256, true))
    .option('--max-rate <MB/s>', 'read no faster than this', numberBetween(0.001, Infinity))
    .option('--read-only', 'turn every change off', false);
}

const watchOption = (): Option => new Option('--watch <mode>', 'how to notice changes').choices(WATCH_MODES);

/** Sets the exit status from what the command returns. */
function exiting<Path, Options>(run: (path: Path, options: Options) => Promise<number>) {
  return async (path: Path, options: Options): Promise<void> => void (process.exitCode = await run(path, options));
}

const program = new Command('ckpt-triage')
  .description('Finds out why a training job will not resume, and mends its checkpoint folder.')
  .version(version)
  .enablePositionalOptions()
  .exitOverride()
  .configureOutput({ outputError: (text, write) => write(text.split('\n').map(printable).join('\n')) });

function subcommand(
  name: string,
  description: string,
  statuses: string,
  [argument, meaning] = ['<path>', 'a checkpoint folder, or a folder of runs'],
): Command {
  return program
    .command(name)
    .description(description)
    .argument(argument, meaning, nonEmpty)
    .addHelpText('after', `\nExit status: ${statuses}; 2 the command could not run.`);
}

withReadOptions(
  program.argument('[path]', 'the folder to open in the desktop window', nonEmpty).addOption(watchOption()),
).action(
  exiting(async (...args: Parameters<typeof import('./window').openWindow>) =>
    (await import('./window')).openWindow(...args),
  ),
);

withReadOptions(
  subcommand('scan', 'check and report; writes nothing', '0 no problem; 1 problems')
    .option('--deep', 'read every byte and verify every checksum')
    .option('--values', 'the same, and look for NaN in floating-point tensors')
    .option('--json', 'print the report as JSON')
    .option('--all', 'list healthy items too'),
).action(exiting(scan));

withReadOptions(
  subcommand('fix', 'list the recommended fixes; apply them with --yes', '0 done; 1 a fix was refused or failed')
    .option('--deep', 'read every byte first')
    .option('--values', 'the same, and look for NaN, so that a rollback can be offered')
    .option('--yes', 'apply the fixes')
    .option('--no-trash', 'delete for good, for a disk too full for the trash')
    .option('--run <folder>', 'only in this run; may be repeated', collect)
    .option('--only <kinds>', `only these kinds: ${FIX_KINDS.join(', ')}`, collectKinds)
    .addOption(
      new Option('--id <id>', 'this fix, even if it is only offered; may be repeated')
        .argParser(collect)
        .conflicts(['run', 'only']),
    )
    .addOption(new Option('--shell', 'print the fixes as shell commands').conflicts(['yes', 'json', 'trash']))
    .option('--json', 'print the fixes, or their outcomes, as JSON'),
).action(exiting(fix));

withReadOptions(
  subcommand('undo', 'take back the last fix', '0 done; 1 refused').option(
    '--id <id>',
    'put back only this item, as "purge" lists it',
  ),
).action(exiting(undo));

withReadOptions(
  subcommand('purge', 'list the trash; empty it for good with --yes', '0 done; 1 refused').option('--yes', 'empty it'),
).action(exiting(purge));

withReadOptions(
  subcommand(
    'latest',
    'print the newest checkpoint that a job can load',
    '0 found; 3 checkpoints, but none loadable; 4 none at all',
  ).option('--deep', 'read every byte of it first'),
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
  program
    .command('serve')
    .description('serve the same app on 127.0.0.1, for a browser or an SSH tunnel')
    .argument('[path]', 'the folder to open; nothing outside it can then be reached', nonEmpty)
    .option('--port <number>', 'the port; by default, any free one', numberBetween(0, 65_535, true))
    .addOption(watchOption()),
).action(
  exiting(async (...args: Parameters<typeof import('./serve').serve>) => (await import('./serve')).serve(...args)),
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
  const isHelp = error instanceof CommanderError && error.exitCode === 0;
  process.exitCode = isHelp ? 0 : error instanceof Refusal ? 1 : COULD_NOT_RUN;
}
