import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { sshProgram } from '../../main/remote/ssh';

test.each([
  ['ssh', 'ssh', []],
  [' ssh  -p 2222 ', 'ssh', ['-p', '2222']],
  [
    '"C:\\Program Files\\OpenSSH\\ssh.exe" -i C:\\Users\\O\'Neil\\key',
    'C:\\Program Files\\OpenSSH\\ssh.exe',
    ['-i', "C:\\Users\\O'Neil\\key"],
  ],
  ['ssh -o ProxyCommand="ssh -W %h:%p gate"', 'ssh', ['-o', 'ProxyCommand=ssh -W %h:%p gate']],
  ['ssh -i "my key', 'ssh', ['-i', 'my key']],
])('on Windows, the command %s is split into words', (command, file, args) => {
  expect(sshProgram(command, 'win32')).toEqual([file, args]);
});

test('elsewhere a shell reads the command, and leaves our own arguments as they are', () => {
  const [file, args] = sshProgram(`printf '%s|' 'a b'`, 'linux');
  expect(execFileSync(file, [...args, '$c d'], { encoding: 'utf8' })).toBe('a b|$c d|');
});
