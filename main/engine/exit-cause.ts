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

/** Why the engine's process has ended, from how it ended and the last of what it printed. */
export function explainExit({ status, signal, error, cause: given }: EngineExit, log: string): string {
  if (given !== undefined) return given;
  const printed = /^.*(Error|out of memory|bad_alloc|Assertion|was sent SIG).*$/im.exec(log)?.[0].trim();
  const ending = signal ? (SIGNALS[signal] ?? `it ended with ${signal}`) : `it ended with exit status ${status}`;
  const cause = error ? `it could not be started (${error.message})` : (printed ?? ending);
  return sentences(`The engine stopped unexpectedly: ${cause.replace(/\.$/, '')}.`, describeLimits(readLimits()));
}
