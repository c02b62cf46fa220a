import { posix } from 'node:path';
import { parseJson } from '../../formats/json';
import { childPath } from '../../model/files/paths';
import { NOTE_VERSION, type Note } from '../../model/notes';
import { EVENT_KINDS } from '../../model/report';
import type { Changes } from '../../storage/changes';
import type { Disk, Listing } from '../../storage/disk';
import { unlessAbsent } from '../../storage/errors';
import { handOver, permissionsForFileIn } from '../../storage/permissions';
import { findRecords, readRecord } from './launches';
import { entriesIn, nameFrom, trashIn, type TrashBatch } from './trash';

/** A change's note lies in the trash, beside its batch. Undoing the change removes it. */

const NOTE = '.note';
const LONGEST_NOTE_BYTES = 4096;

export const noteOf = (trashBatch: string): string => trashBatch + NOTE;

/** All that is on record of a folder: the notes of its changes, and then its last launch. */
export async function readAllNotes(disk: Disk, holder: string, folder: string): Promise<Note[]> {
  const entries = await entriesIn(disk, holder);
  const last = findRecords(disk, holder, entries.keys(), folder).at(-1);
  const launch = last === undefined ? undefined : (await readRecord(disk, holder, last))?.launch;
  const notes = [...(await readNotes(disk, holder, folder, entries)).values()];
  return launch ? [...notes, { launch: { ...launch, baseline: undefined } }] : notes;
}

/** The notes of a folder by their paths, the oldest first. One that cannot be understood is passed over. */
async function readNotes(
  disk: Disk,
  holder: string,
  folder: string,
  listed?: Listing['entries'],
): Promise<Map<string, Note>> {
  const trash = trashIn(holder);
  const entries = [...(listed ?? (await entriesIn(disk, holder)))];
  const paths = entries.flatMap(([name, kind]) =>
    kind === 'file' && name.endsWith(NOTE) ? childPath(trash, name) : [],
  );
  if (paths.length === 0) return new Map();
  // Loaded late, since it would slow every command's start.
  const { z } = await import('zod');
  const schema = z.object({
    version: z.literal(NOTE_VERSION),
    folder: z.literal(nameFrom(disk, holder, folder)),
    meant: z.array(z.object({ kind: z.enum(EVENT_KINDS), upTo: z.number() })).optional(),
    job: z
      .object({
        lastSave: z.number(),
        saveSeconds: z.number().optional(),
        diedSaving: z.boolean().optional(),
        isPruned: z.boolean().optional(),
      })
      .optional(),
  });
  const notes = await disk.inFlight.map(paths.sort(), async (path) => {
    const bytes = await disk.readStart(path, LONGEST_NOTE_BYTES).catch(unlessAbsent);
    const { data } = schema.safeParse(bytes && parseJson(bytes));
    return data ? [[path, data] as const] : [];
  });
  return new Map(notes.flat());
}

/** What a mend noted is history, and goes with the trash. What was meant, and the pace of a pruned job, are still needed. */
export const outlastsTrash = ({ meant, job }: Note): boolean => !!meant?.length || job?.isPruned === true;

export async function writeNote(changes: Changes, trashBatch: string, folder: string, note: Note): Promise<void> {
  const [{ disk }, holder] = [changes, posix.join(trashBatch, '../..')];
  const text = JSON.stringify({ version: NOTE_VERSION, folder: nameFrom(disk, holder, folder), ...note });
  const path = noteOf(trashBatch);
  try {
    await changes.writeText(path, text);
    await handOver(disk, path, await permissionsForFileIn(disk, trashIn(holder)));
  } catch (error) {
    await changes.tidy(changes.remove(path));
    throw error;
  }
  await changes.tidy(dropOutdated(changes, holder, folder));
}

/** Only the newest note of how a job stood counts, so the others need not pile up. */
async function dropOutdated(changes: Changes, holder: string, folder: string): Promise<void> {
  const ofJob = [...(await readNotes(changes.disk, holder, folder))].filter(([, { job }]) => job);
  // The one before the newest stays too, for when that is undone.
  for (const [path, { meant }] of ofJob.slice(0, -2)) if (!meant?.length) await changes.remove(path);
}

/** For a trash batch that is going. */
export async function dropSpentNote(changes: Changes, { holder, path, journal }: TrashBatch): Promise<void> {
  if (typeof journal !== 'object') return;
  const note = (await readNotes(changes.disk, holder, posix.join(holder, journal.folder))).get(noteOf(path));
  if (!note || !outlastsTrash(note)) await changes.remove(noteOf(path));
}
