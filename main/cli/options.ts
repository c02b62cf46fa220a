import { InvalidArgumentError, Option, type Command } from 'commander';
import { parseAge } from '../../app/model/age';
import { messageOf } from '../../app/model/failure';
import { FIX_KINDS, WATCH_MODES } from '../../app/model/report';
import { METRIC_MODES } from '../../app/model/metrics';
import { ungrouped } from '../../app/text/wording';
import { DEFAULT_OPTIONS } from '../window-options';

/** A timer cannot count further. */
const LONGEST_TIMEOUT_SECONDS = 2_000_000;

export function numberBetween(least: number, most: number, whole = false): (text: string) => number {
  return (text) => {
    const value = text.trim() === '' ? NaN : Number(whole ? ungrouped(text) : text);
    if (value >= least && value <= most && (!whole || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(
      `Give a ${whole ? 'whole ' : ''}number from ${least}${most < Infinity ? ` to ${most}` : ' up'}.`,
    );
  };
}

export function age(text: string): number {
  try {
    return parseAge(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function collectKinds(text: string, earlier: string[] = []): string[] {
  const kinds = text.split(',');
  if (kinds.every((kind) => FIX_KINDS.some((known) => known === kind))) return [...earlier, ...kinds];
  throw new InvalidArgumentError(`The kinds are ${FIX_KINDS.join(', ')}.`);
}

/** An unset shell variable must not mean the current folder. */
export function nonEmpty(path: string): string {
  if (path === '') throw new InvalidArgumentError('It is empty.');
  return path;
}

export function withReadOptions(command: Command): Command {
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
    .option('--recall', 'also read files that seem to be on tape, which recalls them')
    .option('--trust-mount', 'allow changes on a mount that cannot prove them safe, such as rclone or a bucket')
    .option('--ssh <command>', 'for a HOST:PATH, run this in place of ssh', nonEmpty)
    .option('--remote-node <path>', 'for a HOST:PATH, where Node is on the host', nonEmpty)
    .option('--read-only', 'turn every change off', false);
}

export const watchOption = (): Option => new Option('--watch <mode>', 'how to notice changes').choices(WATCH_MODES);

/** Flags before a subcommand's name are parsed as the window's. Dropping them would let `--read-only fix --yes` make changes. */
export function passFlagsOn(program: Command, subcommand: Command): void {
  for (const [name, value] of Object.entries<unknown>(program.opts())) {
    if (program.getOptionValueSource(name) !== 'cli') continue;
    const own: unknown = subcommand.getOptionValue(name);
    if (subcommand.getOptionValueSource(name) !== 'cli') subcommand.setOptionValue(name, value);
    else if (Array.isArray(value)) subcommand.setOptionValue(name, value.concat(own));
  }
}

export const metricOption = (): Option =>
  new Option('--metric <name>', 'judge the best by this metric, such as val_acc').argParser(nonEmpty);

export const modeOption = (): Option =>
  new Option('--mode <mode>', 'whether a low or a high metric is good').choices(METRIC_MODES);
