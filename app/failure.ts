/** Something went wrong for a reason that the user can act on. The message is a whole sentence, shown as it is. */
export class Failure extends Error {}

export function messageOf(error: unknown): string {
  if (error instanceof Failure) return error.message;
  return `Unexpected error: ${error instanceof Error ? error.message : String(error)}`;
}

export const CANCELLED = 'Cancelled.';

/** A change was turned down, and nothing was lost. */
export class Refusal extends Failure {}
