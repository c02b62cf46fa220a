import { z } from 'zod';
import { fix, item, run } from '../../app/model/commands/report-schema';
import { change, flag, listOf, maybeText, number, text, texts, trash } from '../../app/model/commands/result-schemas';
import { useCaseOf, type EngineMethod } from '../../app/model/commands/table';
import { WATCH_MODES } from '../../app/model/report';
import type { FromRelay } from './protocol';

/** Holds what a host sends to the shapes that the commands and the page rely on. */

/** It is strict, so that a host cannot say which folder is open, change a setting, or put up a prompt for a password. */
const update = z
  .strictObject({
    changes: listOf({ path: text, run: run.optional(), items: z.array(item), fixes: z.array(fix), gone: texts }),
    activity: z
      .object({ task: text, files: number, bytes: number, totalBytes: number.optional(), elapsed: number })
      .nullable(),
    waiting: number,
    watching: z
      .object({ mode: z.enum(WATCH_MODES), using: text, storage: text, network: flag, note: maybeText })
      .nullable(),
    space: z.object({ freeBytes: number, totalBytes: number, freeInodes: number.optional() }).nullable(),
    trash,
    history: listOf(change),
    stocktakes: number,
    emptyBecause: text.nullable(),
    trouble: text.nullable(),
  })
  .partial();

const answer = z.union([z.object({ ok: z.literal(true) }), z.object({ ok: z.literal(false), message: text })]);
const fromRelay = z.union([
  z.strictObject({ home: text.startsWith('/') }),
  z.strictObject({ user: text, userHome: text.startsWith('/').nullable() }),
  z.strictObject({ alive: z.literal(true) }),
  z.strictObject({ channel: number, stopped: text }),
  z.strictObject({
    channel: number,
    message: z.union([z.strictObject({ id: number, answer }), z.strictObject({ update })]),
  }),
]);

/** Nothing if the line is no message. The value is the line's own, since a schema's copy would drop and reorder keys. */
export function parseFromRelay(line: string): FromRelay | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return fromRelay.safeParse(value).success ? (value as FromRelay) : undefined;
  } catch {
    return undefined;
  }
}

export const isResultOf = (method: EngineMethod, value: unknown): boolean =>
  useCaseOf(method).result.safeParse(value).success;
