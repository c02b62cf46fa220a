/** In the order in which a file with several hard links is assigned to one of them. */
export const SPACE_KINDS = ['resume', 'older', 'unsettled', 'damage', 'leftovers', 'trash'] as const;
export type SpaceKind = (typeof SPACE_KINDS)[number];

export interface Room {
  /** In blocks, with a hard-linked file counted once. */
  diskBytes: number;
  /** What removing it would free: the same without the files that have another hard link. */
  freedBytes: number;
}

/** Where the bytes of one run, or other folder, are. */
export interface SpaceUse {
  path: string;
  /** Where it really is, if it is reached through a link. That may be another disk, and nothing is changed there. */
  linkedTo?: string;
  kinds: Record<SpaceKind, Room>;
}
