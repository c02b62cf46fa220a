/** Every conclusion is known or guessed, and says why. */
export type Evidence = Known | Guessed;

export interface Known {
  basis: 'known';
  why: string;
}

export interface Guessed {
  basis: 'guessed';
  why: string;
  /** A line for `ckpt-triage.toml` that would settle it, if the guess is right. */
  settledBy?: string;
}

export const known = (why: string): Known => ({ basis: 'known', why });

export const guessed = (why: string, settledBy?: string): Guessed => ({ basis: 'guessed', why, settledBy });
