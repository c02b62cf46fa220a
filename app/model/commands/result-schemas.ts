import { z } from 'zod';
import type { LaunchSummary } from '../launch';
import type { FolderChoices } from '../protocol/opening';
import type { Fix, Report } from '../report';
import type { CheckedChange, FixResult, PruneResult, PurgeResult, TrashItem, UndoResult } from '../results/changes';
import type { CheckSummary } from '../results/checks';
import type { Comparison, Exported, Inspection, Salvaged, Shown, WeightSize } from '../results/inspection';
import type { Explanation } from '../results/explanation';
import type { LatestAnswer } from '../results/latest';
import type { RunPruning } from '../results/prune';
import { SPACE_KINDS, type SpaceUse } from '../results/space-use';
import type { Sealed, Verification } from '../results/sums';
import * as ofReport from './report-schema';

/** What the commands and the page rely on in a result. Another machine's answers are held to it. */

const { events, evidence } = ofReport;
export const [text, number, flag] = [z.string(), z.number(), z.boolean()];
export const [texts, maybeText] = [z.array(text), text.optional()];
export const listOf = (shape: z.ZodRawShape): z.ZodType => z.array(z.object(shape));

/** A schema checks only what is relied on, so the result's type is given beside it. */
export const typed = <T>(schema: z.ZodType): z.ZodType<T> => schema as z.ZodType<T>;

export const nothing = typed<void>(z.undefined());

/** Text that is printed as it comes. It may be coloured, and can do nothing else to a terminal. */
export const printed = text.refine((piece) => !/[^\P{Cc}\n]/u.test(piece.replace(/\p{Cc}(?<=\x1b)\[\d+m/gu, ''))); // eslint-disable-line no-control-regex

export const report = typed<Report>(ofReport.report);
export const fix = typed<Fix>(ofReport.fix);
export const checkSummary = typed<CheckSummary>(z.object({ text, hasProblems: flag }));

export const folderChoices = typed<FolderChoices>(
  z.object({ path: text, parent: maybeText, folders: listOf({ name: text, path: text }) }),
);

const passedOver = listOf({ path: text, why: text });
export const latest = typed<LatestAnswer>(
  z.union([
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
);

export const explanation = typed<Explanation>(
  z.object({
    ...{ message: maybeText, meaning: text, remedy: text, ended: z.object({ line: text, summary: text }).optional() },
    events,
    steps: ofReport.steps,
    suspects: listOf({ path: text, folder: text, reason: text, fixes: listOf({ id: text, summary: text }) }),
  }),
);

const layout = { dtype: text, shape: z.array(number.nullable()) };
export const inspection = typed<Inspection>(
  z.object({
    regions: listOf({ offset: number, length: number, state: text, label: text }),
    tensors: listOf({ name: text, ...layout, state: text }),
    scalars: z.array(z.tuple([text, z.unknown()])),
    parts: texts,
    omissions: texts,
  }),
);
const figure = z.union([number, text]);
export const shown = typed<Shown>(
  z.union([
    z.object({ item: ofReport.item.optional(), inspection }),
    z.object({
      saves: listOf({
        ...{ path: text, status: text, metrics: z.record(text, figure), norm: figure.nullable(), parts: texts },
        ...{ step: number.nullable(), epoch: number.nullable(), learningRate: number.nullable() },
      }),
    }),
  ]),
);
export const comparison = typed<Comparison>(
  z.object({
    ...{
      same: flag,
      onlyInA: texts,
      onlyInB: texts,
      changed: texts,
      omissions: texts,
      scalars: listOf({ name: text }),
    },
    reshaped: listOf({ name: text, a: z.object(layout), b: z.object(layout) }),
    prefixes: z.object({ renames: listOf({ old: text, new: text }), tensors: number, a: text, b: text }).optional(),
    moved: z
      .object({ distance: number.nullable(), correlation: number.nullable(), sampled: number, unchanged: number })
      .optional(),
  }),
);
export const exported = typed<Exported>(
  z.object({ written: text, bytes: number, tensors: number, renamed: number, dropped: number, notes: texts }),
);

export const weightSizes = typed<WeightSize[]>(listOf({ path: text, size: number.nullable() }));
export const salvaged = typed<Salvaged>(
  z.object({ summary: text, whole: number, lost: texts, obstacle: maybeText, written: maybeText }),
);

const outcomes = {
  outcomes: listOf({ fix, refusal: maybeText, isSpared: flag.optional() }),
  recovered: texts,
  batch: maybeText,
};
export const fixed = typed<FixResult>(z.object(outcomes));
export const undone = typed<UndoResult>(z.object({ undone: texts, runs: texts, refusal: maybeText }));

export const change = {
  id: text,
  batch: text,
  run: text,
  time: text,
  by: text,
  summary: text,
  steps: texts.optional(),
};
export const history = typed<CheckedChange[]>(listOf({ ...change, undoable: flag, obstacle: maybeText }));

export const launches = typed<LaunchSummary[]>(listOf({ id: text, run: text, time: text, by: text, summary: text }));

export const trash = typed<TrashItem[]>(
  listOf({
    ...{ id: text, path: text, bytes: number },
    ...{ from: maybeText, time: maybeText, by: maybeText, kept: maybeText, isSpared: flag.optional() },
  }),
);
export const purged = typed<PurgeResult>(z.object({ purged: trash, left: trash }));

const room = { diskBytes: number, freedBytes: number };
export const spaceUse = typed<SpaceUse[]>(
  listOf({ path: text, linkedTo: maybeText, kinds: z.record(z.enum(SPACE_KINDS), z.object(room)) }),
);
export const prunings = typed<RunPruning[]>(
  listOf({ path: text, saves: listOf({ path: text, paths: texts, goes: flag, reasons: texts, ...room }) }),
);
export const pruned = typed<PruneResult>(z.object({ ...outcomes, runs: prunings, warning: maybeText }));

export const sealed = typed<Sealed[]>(
  listOf({
    ...{ path: text, added: number, unchanged: number, changed: texts, absent: texts, refusal: maybeText },
    skipped: listOf({ path: text, reason: text }),
  }),
);
export const verification = typed<Verification>(
  z.object({
    ...{ sums: texts, matched: number, bytes: number },
    problems: listOf({ path: text, status: text, reason: text, olderSave: maybeText }),
  }),
);
