import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { scratch } from '../support/folders.js';
import { cli } from '../support/processes.js';
import { findProgram } from '../support/programs.js';

/** For each shell, a script that prints what it offers after these words. */
const ASK = {
  bash: (words) =>
    `COMP_WORDS=(${words}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _ckpt_triage; printf '%s\\n' "\${COMPREPLY[@]}"`,
  fish: (words) => `complete -C '${words}' | cut -f1`,
};

async function inShell(context, shell, script) {
  context.skip(!findProgram(shell), `needs ${shell}`);
  const { stdout } = await cli(['completion', shell]);
  const home = scratch();
  return execFileSync(shell, ['-c', `${stdout}\n${script}`], {
    encoding: 'utf8',
    cwd: home,
    env: { PATH: process.env.PATH, HOME: home },
  });
}

test.for(Object.keys(ASK))('%s completes commands, their own flags, and choices', async (shell, context) => {
  const offers = async (words) =>
    (await inShell(context, shell, ASK[shell](`ckpt-triage ${words}`))).split('\n').filter(Boolean).sort();
  expect(await offers('pr')).toEqual(['prune']);
  expect(await offers('prune . --keep-')).toEqual(['--keep-best', '--keep-every', '--keep-last', '--keep-within']);
  expect(await offers('scan . --keep-')).toEqual([]);
  expect(await offers('serve --watch p')).toEqual(['poll']);
});

test('zsh takes its script', async (context) => {
  expect(await inShell(context, 'zsh', 'echo $_comps[ckpt-triage]')).toContain('_ckpt_triage');
});
