import { z } from 'zod';
import { parseJson } from '../formats/json';
import { Failure } from '../model/failure';
import { withCause } from '../model/released-causes';
import { FIX_KINDS, JOB_STATES, REPORT_SCHEMA, RUN_STATES, STATUSES, type Report } from '../model/report';
import { withStorageFailure } from '../storage/errors';
import { ENDINGS } from '../text/ending';
import { openWithin, type Opening } from './browse';

const LARGEST_REPORT_BYTES = 400_000_000;

/** Only what the window relies on. A field that a later release adds is let through. */
function reportSchema(): z.ZodType {
  const [text, number] = [z.string(), z.number().optional()];
  const [maybeText, texts] = [text.optional(), z.array(text)];
  const evidence = z.looseObject({ basis: z.enum(['known', 'guessed']), why: text, settledBy: maybeText }).optional();
  const item = z.looseObject({
    evidence,
    ...{ path: text, kind: text, status: z.enum(STATUSES), reason: text, warnings: texts },
    ...{ partOf: maybeText, rank: maybeText, modified: maybeText, verified: maybeText, loaderError: maybeText },
    ...{ format: maybeText, check: maybeText, size: number, step: number, epoch: number, loss: number },
    ...{ lossKey: maybeText, nonFiniteLoss: maybeText },
  });
  const run = z.looseObject({
    ...{
      path: text,
      state: z.enum(RUN_STATES),
      verdict: text,
      detail: text,
      writer: text.nullable(),
      resumeWith: maybeText,
    },
    restart: z.looseObject({ summary: text }),
    job: z
      .looseObject({
        state: z.enum(JOB_STATES),
        diskBytes: z.number(),
        step: number,
        epoch: number,
        saveSeconds: number,
        lastSave: maybeText,
        finishedBecause: maybeText,
      })
      .optional(),
    ended: z
      .looseObject({
        cause: z.enum(Object.keys(ENDINGS)),
        log: text,
        line: text,
        summary: text,
        evidence: evidence.unwrap(),
      })
      .optional(),
    evidence: z.looseObject({ resume: evidence, restart: evidence }).optional(),
    series: z.array(z.looseObject({ name: text, resume: text.nullable() })).optional(),
  });
  const fix = z.looseObject({
    id: text,
    kind: z.enum(FIX_KINDS),
    folder: text,
    items: texts,
    summary: text,
    caution: maybeText,
    bytes: z.number(),
    diskBytes: number,
    fills: texts.optional(),
    evidence,
  });
  return z.looseObject({
    schema: z.literal(REPORT_SCHEMA),
    root: text,
    time: maybeText,
    emptyBecause: maybeText,
    runs: z.array(run),
    items: z.array(item),
    fixes: z.array(fix),
  });
}

/** Reads what `scan --json` has printed. Nothing if the path is a folder. */
export async function readSavedReport(opening: Opening): Promise<Report | undefined> {
  const { disk, file } = await openWithin(opening);
  if (!file) return undefined;
  const bytes = await withStorageFailure(`read ${file}`, disk.readStart(file, LARGEST_REPORT_BYTES));
  // PowerShell saves a command's output as UTF-16, and editors add a byte order mark.
  const text = new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes);
  const { data } = reportSchema().safeParse(parseJson(Buffer.from(text)));
  if (!data) throw new Failure(`${file} is not a whole report, as "ckpt-triage scan --json" prints one.`);
  const report = data as Report;
  return { ...report, items: report.items.map(withCause) };
}
