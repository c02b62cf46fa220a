import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import nodePath from 'node:path';
import type { LoginPrompt } from '../../app/model/protocol/api';

/** It needs only `sh`, since the desktop app has no Node to run a script with. A notice, such as to touch a key, has no answer. */
const SCRIPT = `#!/bin/sh
here=\${0%/*}
printf '%s %s\\000' "\${SSH_ASKPASS_PROMPT:-text}" "$1" >"$here/prompts"
[ "$SSH_ASKPASS_PROMPT" = none ] && exit
IFS= read -r answer <"$here/answers" && printf '%s\\n' "$answer"
`;

function kindOf(hint: string, text: string): LoginPrompt['kind'] {
  if (hint === 'none') return 'notice';
  return hint === 'confirm' || text.includes('(yes/no') ? 'question' : 'secret';
}

/** Brings ssh's prompts to the window. An answer passes through a pipe in a private folder, and is never on a disk. */
export class Askpass {
  readonly env: NodeJS.ProcessEnv;
  private readonly folder = fs.mkdtempSync(nodePath.join(os.tmpdir(), 'ckpt-triage-login-'));
  private readonly prompts: net.Socket;
  private readonly answers: number;

  constructor(onPrompt: (prompt: Pick<LoginPrompt, 'kind' | 'text'>) => void) {
    const [script, prompts, answers] = ['askpass', 'prompts', 'answers'].map((name) =>
      nodePath.join(this.folder, name),
    ) as [string, string, string];
    fs.writeFileSync(script, SCRIPT, { mode: 0o700 });
    execFileSync('mkfifo', ['-m', '600', prompts, answers]);
    // Opened both ways, a pipe neither waits for its other end nor closes with it.
    const flags = fs.constants.O_RDWR | fs.constants.O_NONBLOCK;
    this.answers = fs.openSync(answers, flags);
    this.prompts = new net.Socket({ fd: fs.openSync(prompts, flags), writable: false }).setEncoding('utf8');
    let unread = '';
    this.prompts.on('data', (chunk: string) => {
      const whole = (unread + chunk).split('\0');
      unread = whole.pop() ?? '';
      for (const one of whole) {
        const [hint = '', text = ''] = one.split(/ (.*)/s);
        onPrompt({ kind: kindOf(hint, text), text });
      }
    });
    this.env = { SSH_ASKPASS: script, SSH_ASKPASS_REQUIRE: 'force' };
  }

  answer(text: string): void {
    fs.writeSync(this.answers, `${text}\n`);
  }

  close(): void {
    this.prompts.destroy();
    fs.closeSync(this.answers);
    fs.rmSync(this.folder, { recursive: true, force: true });
  }
}
