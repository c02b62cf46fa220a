import { z } from 'zod';
import { ENDING_CAUSES, EVENT_KINDS, FIX_KINDS, JOB_STATES, REPORT_SCHEMA, RUN_STATES, STATUSES } from '../report';

/** What the window relies on in a report that comes from a file or a host. A field that a later release adds is let through. */

const [text, number] = [z.string(), z.number().optional()];
const [maybeText, texts] = [text.optional(), z.array(text)];

export const evidence = z.looseObject({ basis: z.enum(['known', 'guessed']), why: text, settledBy: maybeText });

export const events = z.array(z.looseObject({ kind: z.enum(EVENT_KINDS), save: text, summary: text, evidence }));

export const steps = z.array(z.looseObject({ says: text, code: text }));

export const item = z.looseObject({
  evidence: evidence.optional(),
  ...{ path: text, kind: text, status: z.enum(STATUSES), reason: text, warnings: texts },
  ...{
    partOf: maybeText,
    run: maybeText,
    rank: maybeText,
    modified: maybeText,
    verified: maybeText,
    loaderError: maybeText,
  },
  ...{ format: maybeText, check: maybeText, size: number, order: number, step: number, epoch: number, loss: number },
  ...{ lossKey: maybeText, nonFiniteLoss: maybeText, learningRate: number, training: number },
  metrics: z.record(text, z.union([z.number(), text])).optional(),
  metricSteps: z.record(text, z.number()).optional(),
});

export const run = z.looseObject({
  ...{
    path: text,
    state: z.enum(RUN_STATES),
    verdict: text,
    detail: text,
    framework: text.nullish(),
    resumeWith: maybeText,
    salvageable: maybeText,
    notes: texts.optional(),
  },
  events: events.optional(),
  loadFailure: z.looseObject({ path: text, meaning: text, remedy: text, steps }).optional(),
  restart: z.looseObject({ summary: text }),
  job: z
    .looseObject({
      state: z.enum(JOB_STATES),
      diskBytes: z.number(),
      step: number,
      epoch: number,
      saveSeconds: number,
      lastSave: maybeText,
      failedBecause: maybeText,
      finishedBecause: maybeText,
    })
    .optional(),
  ended: z
    .looseObject({
      cause: z.enum(ENDING_CAUSES),
      log: text,
      line: text,
      summary: text,
      evidence,
    })
    .optional(),
  evidence: z.looseObject({ resume: evidence.optional(), restart: evidence.optional() }).optional(),
  series: z.array(z.looseObject({ name: text, resume: text.nullable() })).optional(),
});

export const fix = z.looseObject({
  id: text,
  kind: z.enum(FIX_KINDS),
  folder: text,
  event: z.enum(EVENT_KINDS).optional(),
  items: texts,
  summary: text,
  caution: maybeText,
  bytes: z.number(),
  diskBytes: number,
  fills: texts.optional(),
  evidence: evidence.optional(),
});

export const report = z.looseObject({
  schema: z.literal(REPORT_SCHEMA),
  root: text,
  time: maybeText,
  emptyBecause: maybeText,
  runs: z.array(run),
  items: z.array(item),
  fixes: z.array(fix),
});
