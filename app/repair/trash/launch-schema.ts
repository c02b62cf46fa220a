import { z } from 'zod';
import { FIRST_SAVE_VERDICTS, LAUNCH_VERSION, type Launch } from '../../model/launch';

const [text, number, flag] = [z.string(), z.number(), z.boolean().optional()];
const [maybeText, maybeNumber] = [text.optional(), number.optional()];
/** Whoever can write the trash can write a record, so no name in one may lead far out of its run. */
const name = text.refine((path) => !/^\/|\0|(^|\/)\.\.(\/|$)/.test(path.replace(/^\.\.\/(?=[^.].*\/)/, '')));
const process = z.object({ pid: z.int().min(1), started: maybeText });

const counters = z.object({
  ...{ step: maybeNumber, epoch: maybeNumber, optimizerStep: maybeNumber, schedulerStep: maybeNumber },
  ...{ namedStep: maybeNumber, namedEpoch: maybeNumber },
});
const matrices = z.record(text, z.base64());

export const launchSchema: z.ZodType<Launch> = z.object({
  version: z.literal(LAUNCH_VERSION),
  folder: name,
  location: text,
  time: z.iso.datetime(),
  by: z.object({
    ...{ user: text, host: text, machine: text, run: process, sentinel: process.optional(), rank: maybeText },
    job: z.object({ id: text, restarts: number }).optional(),
  }),
  child: process.optional(),
  allowsFreshStart: flag,
  handed: z
    .object({
      ...{ path: text, folder: name, names: z.array(name) },
      counters,
    })
    .optional(),
  baseline: z
    .object({
      files: z.record(text, z.tuple([number, number])),
      ...{ line: maybeText, outlines: z.array(text), weightsOnly: flag, isOneOfSeveral: flag },
      ...{ matrices, matricesBefore: matrices.optional() },
      aliases: z.array(z.object({ name, counters })),
      pointers: z.array(z.object({ name, text, isLink: z.boolean() })),
    })
    .optional(),
  firstSave: z
    .object({ path: text, folder: name, modified: number, verdict: z.enum(FIRST_SAVE_VERDICTS), why: maybeText })
    .optional(),
  wasTakenBack: flag,
  ended: z
    .object({ upTo: number, exit: z.object({ status: maybeNumber, signal: maybeText, wasSignalled: flag }).optional() })
    .optional(),
});
