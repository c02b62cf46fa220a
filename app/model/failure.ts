/** Something went wrong for a reason that the user can act on. The message is a whole sentence, shown as it is. */
export class Failure extends Error {}

/** The system has said no, which is no bug. The message is a clause, such as "the disk is full". */
export class SystemFault extends Error {}

export function messageOf(error: unknown): string {
  if (error instanceof Failure) return error.message;
  if (error instanceof SystemFault) return `${error.message.replace(/^./, (first) => first.toUpperCase())}.`;
  return `Unexpected error: ${error instanceof Error ? error.message : String(error)}`;
}

export const CANCELLED = 'Cancelled.';

/** The storage hung, went away or gave an I/O error. The same request may work later. */
export class Outage extends Failure {}

/** A change was turned down, and nothing was lost. */
export class Refusal extends Failure {}

/** A change that the mount cannot prove safe. The user may vouch for the mount, and ask again. */
export class UntrustedMount extends Refusal {}

export const isAbort = (error: unknown): boolean => error instanceof Error && error.name === 'AbortError';

/** A failure as it crosses from one process to another. */
export interface FailedAnswer {
  ok: false;
  message: string;
  refused?: boolean;
  untrustedMount?: boolean;
  /** The storage or the server failed in a way that may pass. */
  isOutage?: boolean;
  /** The page could not reach its host, which so may know nothing of the request. */
  isUnsent?: boolean;
}

export function toAnswer(error: unknown): FailedAnswer {
  return {
    ok: false,
    message: messageOf(error),
    ...(error instanceof Outage && { isOutage: true }),
    ...(error instanceof Refusal && { refused: true }),
    ...(error instanceof UntrustedMount && { untrustedMount: true }),
  };
}

export function fromAnswer({ message, refused, untrustedMount, isOutage }: FailedAnswer): Failure {
  return new (untrustedMount ? UntrustedMount : refused ? Refusal : isOutage ? Outage : Failure)(message);
}
