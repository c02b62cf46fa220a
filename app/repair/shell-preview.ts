import { Refusal } from '../model/failure';
import { parentPath } from '../model/files/paths';
import type { Permissions } from '../storage/permissions';
import { printable, shellQuote } from '../text/printable';
import type { PlannedFix, Step } from '../triage/plan/planner';

/** `mv -n` alone would not do: some releases skip a taken name in silence, and all move into a folder of that name. */
const PRELUDE = `set -eC
newline='
'
exists() { [ -e "$1" ] || [ -L "$1" ]; }
stop() { printf 'Stopped: %s is in the way. Nothing was overwritten.\\n' "$1" >&2; exit 1; }
share() { chown -h "$user:$group" "$@" 2>/dev/null || chgrp -h "$group" "$@" 2>/dev/null || true; }
move() { if exists "$2"; then stop "$2"; fi; mv -n "$1" "$2"; if exists "$1"; then stop "$2"; fi; }`;

export interface ScriptFolder {
  /** Absolute. */
  path: string;
  trash: string;
  /** The folder's own. New files get the same, so that a colleague's umask or group cannot lock the owner out. */
  permissions: Permissions;
}

/** One word for any POSIX shell. `$'…'` would be shorter, but dash does not know it. */
function quote(text: string): string {
  const spell = (character: string): string =>
    character === '\n'
      ? '"$newline"'
      : `"$(printf '${[...Buffer.from(character)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('')}')"`;
  if (printable(text) === text) return shellQuote(text);
  const pieces = [...text].map((one) => (printable(one) === one ? one.replace("'", "'\\''") : `'${spell(one)}'`));
  return `'${pieces.join('')}'`.replace(/(?<=")''(?="|$)/g, '');
}

/** The fixes as shell commands, for someone who would rather run them by hand. They keep no journal. */
export function asShellScript(fixes: PlannedFix[], folders: ReadonlyMap<string, ScriptFolder>): string {
  const lines = [PRELUDE];
  let current: string | undefined;
  let count = 0;
  const inTrash = (name: string, ending: string): string =>
    `"$trash"/${quote(`${++count}-${[...name.replaceAll('/', '_')].slice(-50).join('')}${ending}`)}`;

  for (const { folder, summary, steps, sibling, meant } of fixes) {
    if (meant) throw new Refusal('That fix moves no file, so it has no shell commands. Apply it with --yes.');
    const { path, trash, permissions } = folders.get(folder) as ScriptFolder;
    const word = (name: string): string => quote(`${path}/${name}`);
    if (folder !== current) {
      const draft = `$(mktemp -d ${quote(`${trash}/by-hand-XXXXXX`)})`;
      const { uid, gid, mode } = permissions;
      const umask = (~mode & 0o077).toString(8).padStart(3, '0');
      lines.push(
        '',
        `umask ${umask}; user=${uid} group=${gid}`,
        `mkdir -p ${quote(trash)}`,
        `trash=${draft}`,
        'chmod +rwx "$trash"',
        `share "$trash" ${quote(trash)}`,
      );
    }
    current = folder;

    // New files are made in the trash before anything moves, so that a full disk leaves the run as it was.
    const [making, moving]: [string[], string[]] = [[], []];
    const add = (step: Step): void => {
      if (step.does === 'trash') return void moving.push(`move ${word(step.name)} ${inTrash(step.name, '.trashed')}`);
      if (step.does === 'rename') return void moving.push(`move ${word(step.name)} ${word(step.to)}`);
      const staged = inTrash(step.to, '.staged');
      if (step.does === 'copy') making.push(`cp -RL ${word(step.name)} ${staged}`, `chmod -R +w ${staged}`);
      else if (step.does === 'link') making.push(`ln -s -- ${quote(step.target)} ${staged}`);
      else making.push(`printf %s ${quote(step.text)} > ${staged}`);
      making.push(`share ${staged}`);
      moving.push(`move ${staged} ${word(step.to)}`);
    };
    if (sibling)
      making.push(...new Set(steps.flatMap((step) => ('to' in step ? `mkdir -p ${word(parentPath(step.to))}` : []))));
    steps.forEach(add);
    lines.push('', `# ${printable(summary)}`, ...making, ...moving);
  }
  return `${lines.join('\n')}\n`;
}
