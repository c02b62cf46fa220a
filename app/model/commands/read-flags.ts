import { z } from 'zod';
import { DEFAULT_QUIET_SECONDS, WATCH_MODES } from '../report';
import { filled, numberBetween, path, toggle, valued } from './fields';

/** A timer cannot count further. */
const LONGEST_TIMEOUT_SECONDS = 2_000_000;
export const DEFAULT_TIMEOUT_SECONDS = 30;

/** The flags of every command that reads storage. */
export const READ_FLAGS = {
  timeout: valued(
    'seconds',
    numberBetween(0.01, LONGEST_TIMEOUT_SECONDS).default(DEFAULT_TIMEOUT_SECONDS),
    'how long one file operation may go unanswered',
  ),
  quietFor: valued(
    'seconds',
    numberBetween(0, Infinity).default(DEFAULT_QUIET_SECONDS),
    'how long a save must be unmodified to count as abandoned',
  ),
  exclude: valued('glob', z.array(path).default([]), 'skip matching files and folders'),
  jobs: valued('count', numberBetween(1, 256, true).optional(), 'how many files to read at once'),
  maxRate: valued('MB/s', numberBetween(0.001, Infinity).optional(), 'read no faster than this'),
  recall: toggle('also read files that seem to be on tape, which recalls them'),
  trustMount: toggle('allow changes on a mount that cannot prove them safe, such as rclone or a bucket'),
  ssh: valued('command', filled.optional(), 'for a HOST:PATH, run this in place of ssh'),
  remoteNode: valued('path', filled.optional(), 'for a HOST:PATH, where Node is on the host'),
  readOnly: toggle('turn every change off'),
};

export const WINDOW_FLAGS = { watch: valued('mode', z.enum(WATCH_MODES).optional(), 'how to notice changes') };

export type ReadOptions = z.output<z.ZodObject<typeof READ_FLAGS>>;
export type WindowOptions = ReadOptions & z.output<z.ZodObject<typeof WINDOW_FLAGS>>;
