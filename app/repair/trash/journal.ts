import { z } from 'zod';
import { leadsDownwards } from '../../model/files/paths';
import { FIX_KINDS } from '../../model/report';
import { JOURNAL_VERSION, LATER_RELEASE } from './journal-names';

/** Anyone who can write the run can write a journal, so its paths may only lead downwards from the trash's holder. */
const path = z
  .string()
  .refine((text) =>
    text.split('/').every((name) => leadsDownwards(name.replaceAll('\\', process.platform === 'win32' ? '\\' : '_'))),
  );
const stamp = z.object({ kind: z.enum(['file', 'folder', 'link', 'special']), size: z.number(), modified: z.number() });

/** A line that was taken out of the `SHA256SUMS` that lies `up` folders above the run, where it had the index `at`. */
const removedSum = z.object({ up: z.int().min(0), at: z.int().min(0), text: z.string() });

const move = z.object({
  from: path,
  to: path,
  stamp,
  /** For a move to the trash: the room that purging it frees. */
  frees: z.number().optional(),
  /** For a pruned save. */
  sums: z.array(removedSum).optional(),
  /** For a move inside a folder checkpoint: that folder's time before it. */
  folderModified: z.number().optional(),
  /** For a copy: its original, which must still be there before the copy may be removed. */
  original: z.object({ path, stamp }).optional(),
});

const journal = z.object({
  version: z.literal(JOURNAL_VERSION),
  /** The same in every journal of one `fix`. Later ones sort after earlier ones. */
  batch: z.string(),
  time: z.string(),
  by: z.string(),
  /** The folder that was mended. */
  folder: z.union([z.literal('.'), path]),
  /** Each is applied, and taken back, whole or not at all. */
  groups: z.array(
    z.object({
      fixes: z.array(z.object({ kind: z.enum(FIX_KINDS), summary: z.string() })),
      moves: z.array(move),
    }),
  ),
});

export type Journal = z.infer<typeof journal>;
export type Group = Journal['groups'][number];
export type RemovedSum = z.infer<typeof removedSum>;
export type Move = z.infer<typeof move>;

/** The journal, or why it cannot be used. */
export function parseJournal(json: unknown): Journal | string {
  const { data: known } = z.object({ version: z.number() }).safeParse(json);
  if (known && known.version > JOURNAL_VERSION) return LATER_RELEASE;
  return journal.safeParse(json).data ?? 'its journal is damaged';
}
