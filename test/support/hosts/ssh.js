import fs from 'node:fs';
import path from 'node:path';
import { scratch } from '../folders.js';
import { findProgram } from '../programs.js';

const PLAIN_TOOLS = ['sh', 'cat', 'chmod', 'head', 'mkdir', 'mv', 'rm', 'tr', 'uname', 'wc'];

/**
 * An account with an empty home on the real server that `$SSH` reaches as `cluster`. `profile` is run before each command,
 * as a shell's start-up file is. The result's `flags` make a command use the account.
 */
export function account(context, { profile = '', ssh = process.env.SSH } = {}) {
  context.skip(!process.env.SSH, 'needs test/rigs/with-sshd');
  const [home, own] = [scratch(), scratch()];
  const [script, log, down] = ['ssh', 'log', 'down'].map((name) => path.join(own, name));
  const lines = [
    '#!/bin/bash',
    `[ -e ${down} ] && exec ${ssh} -o Port=1 "$@"`,
    `echo $$ >>${log}`,
    `read -r -d '' before <<'END'\nexport HOME=${home}; ${profile}\nEND`,
    `exec ${ssh} "\${@:1:$#-1}" "$before\n\${!#}"`,
  ];
  fs.writeFileSync(script, lines.join('\n'), { mode: 0o755 });
  const logins = () => (fs.existsSync(log) ? fs.readFileSync(log, 'utf8').trim().split('\n').map(Number) : []);
  return {
    home,
    flags: ['--ssh', script],
    logins,
    dropConnection: () => process.kill(logins().at(-1), 'SIGKILL'),
    setDown: (isDown) => (isDown ? fs.writeFileSync(down, '') : fs.rmSync(down)),
  };
}

/** A profile after which the host has the plainest tools, these scripts, and no Node. */
export function withoutNode(scripts = {}) {
  const bin = scratch();
  for (const name of PLAIN_TOOLS) if (!scripts[name]) fs.symlinkSync(findProgram(name), path.join(bin, name));
  for (const [name, text] of Object.entries(scripts))
    fs.writeFileSync(path.join(bin, name), `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  return `export PATH=${bin}`;
}

/** An ssh command like `$SSH`, with its config edited. */
export function sshWith(edit) {
  const [config, edited] = [process.env.SSH?.split(' ').at(-1), path.join(scratch(), 'config')];
  if (config) fs.writeFileSync(edited, edit(fs.readFileSync(config, 'utf8')));
  return `ssh -F ${edited}`;
}
