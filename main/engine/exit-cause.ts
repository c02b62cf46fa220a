import os from 'node:os';
import { sentences } from '../../app/text/wording';
import { describeLimits, readLimits } from './limits';

export interface EngineExit {
  status?: number | null;
  signal?: string | null;
  /** Why it could not be started. */
  error?: Error;
  /** The whole explanation, for an engine on another machine. */
  cause?: string;
}

const SIGNALS: Record<string, string> = {
  SIGKILL: "it was killed (SIGKILL), as happens when the machine or the job's memory limit runs out",
  SIGXCPU: 'it used up the CPU time that a process may have here (ulimit -t)',
  SIGXFSZ: 'it wrote a larger file than is allowed here (ulimit -f)',
};

/** The engine handles SIGHUP and SIGINT, so a code of 1 or 2 is an exit status. */
const FATAL_SIGNALS = ['SIGKILL', 'SIGXCPU', 'SIGXFSZ', 'SIGABRT', 'SIGSEGV', 'SIGBUS', 'SIGILL', 'SIGTRAP'] as const;

/** Electron gives one number for a utility process: the status that it passed to `exit`, or else that of `waitpid`. */
export function decodeExitCode(code: number, platform: NodeJS.Platform): EngineExit {
  if (platform === 'win32') return { status: code };
  if (code > 0xff) return { status: code >> 8 };
  // The eighth bit only tells of a core dump.
  const signal = FATAL_SIGNALS.find((name) => os.constants.signals[name] === (code & 0x7f));
  return signal ? { signal } : { status: code };
}

/** Why the engine's process has ended, from how it ended and the last of what it printed. */
export function explainExit({ status, signal, error, cause: given }: EngineExit, log: string): string {
  if (given !== undefined) return given;
  const printed = /^.*(Error|out of memory|bad_alloc|Assertion|was sent SIG).*$/im.exec(log)?.[0].trim();
  const ending = signal ? (SIGNALS[signal] ?? `it ended with ${signal}`) : `it ended with exit status ${status}`;
  const cause = error ? `it could not be started (${error.message})` : (printed ?? ending);
  return sentences(`The engine stopped unexpectedly: ${cause.replace(/\.$/, '')}.`, describeLimits(readLimits()));
}
