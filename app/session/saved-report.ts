import { parseJson } from '../formats/json';
import { Failure } from '../model/failure';
import { migratedReport } from '../model/migrations';
import type { Report } from '../model/report';
import { withStorageFailure } from '../storage/errors';
import { openWithin, refuseMarkdownReport } from './browse';
import type { Opening } from '../model/protocol/opening';
import { report as reportSchema } from '../model/commands/report-schema';

const LARGEST_REPORT_BYTES = 400_000_000;

/** Reads what `scan --json` has printed. Nothing if the path is a folder. */
export async function readSavedReport(opening: Opening): Promise<Report | undefined> {
  const { disk, file } = await openWithin(opening);
  if (!file) return undefined;
  await refuseMarkdownReport(disk, file);
  const bytes = await withStorageFailure(`read ${file}`, disk.readStart(file, LARGEST_REPORT_BYTES));
  // PowerShell saves a command's output as UTF-16, and editors add a byte order mark.
  const text = new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes);
  const { data } = reportSchema.safeParse(parseJson(Buffer.from(text)));
  if (!data) throw new Failure(`${file} is not a whole report, as "ckpt-triage scan --json" prints one.`);
  return migratedReport(data as unknown as Report);
}
