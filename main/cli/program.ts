import { Argument, Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { z } from 'zod';
import { filled, FLAG_WORDS } from '../../app/model/commands/fields';
import { READ_FLAGS, WINDOW_FLAGS, type ReadOptions } from '../../app/model/commands/read-flags';
import { COMMANDS, type CommandLine, type KeysWith, type UseCase } from '../../app/model/commands/table';
import { messageOf } from '../../app/model/failure';
import { printable } from '../../app/text/printable';
import { ungrouped } from '../../app/text/wording';
import { version } from '../../package.json';

/** Builds the command line from the table of commands. */

type Entries = { [Key in KeysWith<{ cli: object }> as NameOf<Key>]: (typeof COMMANDS)[Key] };
type NameOf<Key extends keyof typeof COMMANDS> = (typeof COMMANDS)[Key] extends {
  cli: { name: infer Name extends string };
}
  ? Name
  : Key;
type FlagsOf<Entry> = Entry extends { cli: { flags: infer Flags extends z.ZodRawShape } }
  ? z.output<z.ZodObject<Flags>>
  : unknown;
type SharedArguments<Entry, Keys> = Entry extends { args: z.ZodType<infer Args> }
  ? Pick<Args, Keys & keyof Args>
  : unknown;

export type CommandName = keyof Entries;

/** A command's flags. `FromArgs` are those that it shares with the arguments of its use case. */
export type Options<Name extends CommandName, FromArgs = never> = ReadOptions &
  FlagsOf<Entries[Name]> &
  SharedArguments<Entries[Name], FromArgs>;

/** Takes the operands and then the options, and returns the exit status. */
export type Runner = (...args: never[]) => Promise<number> | number;

/** The code of a usage error whose exit status is its command's own. */
export const OWN_STATUS = 'ckpt-triage.usage';

const FOLDER = {
  '<path>': filled.describe('a checkpoint folder, or a folder of runs; HOST:PATH for one that ssh reaches'),
};

/** The schema of one typed value, without what makes it optional or a list. */
function coreOf(schema: z.ZodType): { core: z.ZodType; isList: boolean } {
  if (schema instanceof z.ZodArray) return { core: schema.element as z.ZodType, isList: true };
  const isWrapped = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault;
  return isWrapped ? coreOf(schema.unwrap() as z.ZodType) : { core: schema, isList: false };
}

function addParser<Target extends Option | Argument>(
  target: Target,
  schema: z.ZodType,
  parse?: (text: string) => unknown,
): Target {
  const { core, isList } = coreOf(schema);
  if (core instanceof z.ZodEnum && !isList) return target.choices(core.options.map(String)) as Target;
  const read = (text: string): unknown =>
    core instanceof z.ZodNumber ? (text.trim() === '' ? NaN : Number(ungrouped(text))) : text;
  return target.argParser((text, earlier: unknown) => {
    try {
      const values = [(parse ?? read)(text)].flat().map((value) => core.parse(value));
      return isList ? [earlier ?? [], values].flat() : values[0];
    } catch (error) {
      throw new InvalidArgumentError(error instanceof z.ZodError ? (error.issues[0]?.message ?? '') : messageOf(error));
    }
  }) as Target;
}

function addFlags(command: Command, flags: z.ZodRawShape): void {
  for (const [key, schema] of Object.entries(flags as Record<string, z.ZodType>)) {
    const words = FLAG_WORDS.get(schema);
    if (!words) continue;
    const { help, value, parse, conflicts = [] } = words;
    const name = key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    const { success: isOptional, data: usual } = schema.safeParse(undefined);
    const option = new Option(
      value ? `--${name} <${value}>` : `--${usual ? 'no-' : ''}${name}`,
      coreOf(schema).isList && !parse ? `${help}; may be repeated` : help,
    );
    if (value) addParser(option, schema, parse).default(usual, Array.isArray(usual) ? 'none' : undefined);
    command.addOption(option.conflicts(conflicts).makeOptionMandatory(!isOptional));
  }
}

function describe(command: Command, cli: CommandLine, args: z.ZodType | undefined, run: Runner): void {
  const { summary, statuses, failureStatus, operands = FOLDER, flags, readsNothing } = cli;
  command.description(summary);
  for (const [spelling, schema] of Object.entries(operands))
    command.addArgument(addParser(new Argument(spelling, schema.description), schema));
  addFlags(command, { ...(args instanceof z.ZodObject && args.shape), ...flags });
  if (!readsNothing) addFlags(command, READ_FLAGS);
  if (statuses)
    command.addHelpText('after', `\nExit status: ${statuses}${failureStatus ? '' : '; 2 the command could not run'}.`);
  if (failureStatus)
    command.exitOverride((error) => {
      throw error.exitCode === 0 ? error : new CommanderError(failureStatus, OWN_STATUS, error.message);
    });
  command.action(async (...given) => void (process.exitCode = await run(...(given as never[]))));
}

/** Flags before a subcommand's name are parsed as the window's. Dropping them would let `--read-only fix --yes` make changes. */
function passFlagsOn(program: Command, subcommand: Command): void {
  for (const [name, value] of Object.entries<unknown>(program.opts())) {
    if (program.getOptionValueSource(name) !== 'cli') continue;
    const own: unknown = subcommand.getOptionValue(name);
    if (subcommand.getOptionValueSource(name) !== 'cli') subcommand.setOptionValue(name, value);
    else if (Array.isArray(value)) subcommand.setOptionValue(name, value.concat(own));
  }
}

export function buildProgram(runners: Record<CommandName, Runner>, openWindow: Runner): Command {
  const program = new Command('ckpt-triage')
    .version(version)
    .enablePositionalOptions()
    .hook('preAction', (root, chosen) => (chosen === root ? undefined : passFlagsOn(root, chosen)))
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(text.split('\n').map(printable).join('\n')) });
  const window = {
    summary: 'Finds out why a training job will not resume, and mends its checkpoint folder.',
    operands: { '[path]': filled.describe('the folder to open in the desktop window') },
    flags: WINDOW_FLAGS,
  };
  describe(program, window, undefined, openWindow);
  for (const [key, { cli, args }] of Object.entries<Partial<UseCase> & { cli?: CommandLine }>(COMMANDS)) {
    const name = (cli?.name ?? key) as CommandName;
    if (cli) describe(program.command(name), cli, args, runners[name]);
  }
  return program;
}
