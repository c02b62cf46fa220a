import type { Command, Option } from 'commander';
import type { SHELLS } from '../../app/model/commands/table';
import { print } from './terminal';

export type Shell = (typeof SHELLS)[number];

const flagsOf = (command: Command): Option[] => command.createHelp().visibleOptions(command);
const wordsOf = (command: Command): string =>
  flagsOf(command)
    .map(({ long }) => long)
    .join(' ');
const choicesOf = (command: Command): readonly string[] => command.registeredArguments[0]?.argChoices ?? [];

/** Where it has nothing to offer, the shell goes on to complete a path. */
function bashScript(program: Command): string[] {
  const all = [program, ...program.commands];
  const valued = new Map(
    all.flatMap(flagsOf).flatMap(({ long, argChoices }) => (argChoices ? [[long, argChoices]] : [])),
  );
  return [
    '_ckpt_triage() {',
    '  local word=${COMP_WORDS[COMP_CWORD]} flags words=',
    '  case ${COMP_WORDS[1]} in',
    ...program.commands.map(
      (one) => `    ${one.name()}) flags='${wordsOf(one)}' words='${choicesOf(one).join(' ')}' ;;`,
    ),
    `    *) flags='${wordsOf(program)}' ;;`,
    '  esac',
    `  [ "$COMP_CWORD" = 1 ] && words='${program.commands.map((one) => one.name()).join(' ')}'`,
    '  case ${COMP_WORDS[COMP_CWORD-1]} in',
    ...[...valued].map(([flag, choices]) => `    ${flag}) words='${choices.join(' ')}' ;;`),
    '  esac',
    '  case $word in -*) words=$flags ;; esac',
    '  COMPREPLY=($(compgen -W "$words" -- "$word"))',
    '}',
    `complete -o default -F _ckpt_triage ${program.name()}`,
  ];
}

function fishScript(program: Command): string[] {
  const quoted = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
  const when = (condition: string): string => `complete -c ${program.name()} -n ${quoted(condition)}`;
  const flagLines = (command: Command, start: string): string[] =>
    flagsOf(command).map(({ long = '', required, argChoices, description }) => {
      const value = argChoices ? ` -x -a ${quoted(argChoices.join(' '))}` : required ? ' -r' : '';
      return `${start} -l ${long.slice(2)}${value} -d ${quoted(description)}`;
    });
  return [
    ...flagLines(program, when('__fish_use_subcommand')),
    ...program.commands.flatMap((command) => {
      const inside = when(`__fish_seen_subcommand_from ${command.name()}`);
      return [
        `${when('__fish_use_subcommand')} -a ${command.name()} -d ${quoted(command.description())}`,
        ...(choicesOf(command).length > 0 ? [`${inside} -f -a ${quoted(choicesOf(command).join(' '))}`] : []),
        ...flagLines(command, inside),
      ];
    }),
  ];
}

/** The script is made from the commands themselves, so that it cannot fall behind them. */
export function printCompletion(program: Command, shell: Shell): number {
  const forZsh = [
    'whence compdef >/dev/null || { autoload -U compinit && compinit }',
    'autoload -U bashcompinit && bashcompinit',
  ];
  print(shell === 'fish' ? fishScript(program) : [...(shell === 'zsh' ? forZsh : []), ...bashScript(program)]);
  return 0;
}
