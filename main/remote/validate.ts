import { z } from 'zod';
import { WATCH_MODES } from '../../app/model/report';
import { SPACE_KINDS } from '../../app/model/space-use';
import type { EngineApi } from '../../app/session/engine-api';
import { events, evidence, fix, item, report, run } from '../../app/session/report-schema';
import type { FromRelay } from './protocol';

/** Holds what a host sends to the shapes that the commands and the page rely on. */

const [text, number, flag] = [z.string(), z.number(), z.boolean()];
const [texts, maybeText, nothing] = [z.array(text), text.optional(), z.undefined()];
const listOf = (shape: z.ZodRawShape): z.ZodType => z.array(z.object(shape));

/** Text that is printed as it comes. It may be coloured, and can do nothing else to a terminal. */
const printed = text.refine((piece) => !/[^\P{Cc}\n]/u.test(piece.replace(/\p{Cc}(?<=\x1b)\[\d+m/gu, ''))); // eslint-disable-line no-control-regex

const change = { id: text, batch: text, run: text, time: text, by: text, summary: text };
const trash = listOf({
  id: text,
  path: text,
  bytes: number,
  from: maybeText,
  time: maybeText,
  by: maybeText,
  kept: maybeText,
  isSpared: flag.optional(),
});
const checked = z.object({ text, hasProblems: flag });
const fixed = z.object({
  outcomes: listOf({ fix, refusal: maybeText, isSpared: flag.optional() }),
  recovered: texts,
  batch: maybeText,
});
const salvage = z.object({ summary: text, whole: number, lost: texts, written: maybeText });
const room = { diskBytes: number, freedBytes: number };
const prunings = listOf({
  path: text,
  saves: listOf({ path: text, paths: texts, goes: flag, reasons: texts, ...room }),
});
const passedOver = listOf({ path: text, why: text });

const RESULTS: Record<keyof EngineApi, z.ZodType> = {
  open: z.object({ root: text.startsWith('/'), file: maybeText }),
  readSavedReport: report.optional(),
  browse: z.object({ path: text, parent: maybeText, folders: listOf({ name: text, path: text }) }),
  settle: flag,
  report,
  printedReport: z.object({ hasProblems: flag }),
  printedPiece: printed.nullable(),
  latest: z.union([
    z.object({ found: z.literal('one'), path: text, evidence, passedOver, events }),
    z.object({ found: z.literal('diverged'), lastSound: text.nullable(), events }),
    z.object({ found: z.literal('no-best'), choices: passedOver }),
    z.object({ found: z.literal('none-loadable'), passedOver }),
    z.object({ found: z.literal('nothing') }),
    z.object({ found: z.literal('two-tries'), evidence, events }),
    z.object({ found: z.enum(['several', 'interrupted', 'unreadable']), paths: texts }),
    z.object({
      found: z.enum(['several-series', 'no-such-series']),
      series: listOf({ name: text, latest: text.nullable() }),
    }),
  ]),
  explain: z.object({
    ...{ message: maybeText, meaning: text, remedy: text, ended: z.object({ line: text, summary: text }).optional() },
    events,
    suspects: listOf({ path: text, folder: text, reason: text, fixes: listOf({ id: text, summary: text }) }),
  }),
  inspect: z.object({
    regions: listOf({ offset: number, length: number, state: text, label: text }),
    tensors: listOf({ name: text, dtype: text, shape: z.array(number.nullable()), state: text }),
    scalars: z.array(z.tuple([text, text])),
    holds: texts,
  }),
  deepCheck: checked,
  verifyResumePoint: checked,
  findLastFinite: text,
  weighSaves: listOf({ path: text, size: number.nullable() }),
  plan: z.array(fix),
  planRollBack: fix,
  script: printed,
  fix: fixed,
  applyFixes: fixed,
  undo: z.object({ undone: texts, runs: texts, refusal: maybeText }),
  history: listOf({ ...change, undoable: flag, obstacle: maybeText }),
  declare: text,
  putBack: text,
  listTrash: trash,
  emptyTrash: trash,
  purge: z.object({ purged: trash, left: trash }),
  space: listOf({ path: text, linkedTo: maybeText, kinds: z.record(z.enum(SPACE_KINDS), z.object(room)) }),
  previewPrune: prunings,
  prune: fixed.extend({ runs: prunings, warning: maybeText }),
  seal: listOf({
    ...{ path: text, added: number, unchanged: number, changed: texts, absent: texts, refusal: maybeText },
    skipped: listOf({ path: text, reason: text }),
  }),
  verifySums: z.object({
    sums: texts,
    matched: number,
    bytes: number,
    problems: listOf({ path: text, status: text, reason: text, olderSave: maybeText }),
  }),
  assessSalvage: salvage,
  salvage,
  salvageTo: salvage,
  ...{ rescan: nothing, readLogs: nothing, recall: nothing, cancel: nothing, declareDead: nothing },
  ...{ setWatchMode: nothing, setHidden: nothing },
  // A deep check is shared out only on the host itself.
  ...{ divide: z.never(), checkPart: z.never(), mergeParts: z.never() },
};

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

export const isResultOf = (method: keyof EngineApi, value: unknown): boolean =>
  RESULTS[method].safeParse(value).success;
