import { shellQuote } from '../../app/text/printable';
import { DEFAULT_OPTIONS } from '../window-options';
import type { ReadOptions } from '../../app/model/commands/read-flags';

/**
 * The path and flags for a suggested command. Without `--ssh` it might reach another machine, and without `--exclude` it
 * would act on files that the user has left out.
 */
export function sameFolder(path: string, options: ReadOptions): { path: string; flags: string } {
  const valued = (flag: string, value?: string | number, usual?: number): string[] =>
    value === usual ? [] : [flag, String(value)];
  const words = [
    ...valued('--ssh', options.ssh),
    ...valued('--remote-node', options.remoteNode),
    ...options.exclude.flatMap((glob) => ['--exclude', glob]),
    ...valued('--quiet-for', options.quietFor, DEFAULT_OPTIONS.quietFor),
    ...valued('--timeout', options.timeout, DEFAULT_OPTIONS.timeout),
    ...valued('--jobs', options.jobs),
    ...valued('--max-rate', options.maxRate),
    ...(options.recall ? ['--recall'] : []),
    ...(options.trustMount ? ['--trust-mount'] : []),
  ];
  return { path, flags: words.map(shellQuote).join(' ') };
}
