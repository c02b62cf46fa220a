import { allOf } from '../model/collections';
import { Failure } from '../model/failure';
import { foldersAbove } from '../model/files/paths';
import type { Verification } from '../model/results/sums';
import { checkDeeply, type DeepControl } from '../scan/deep/deep-check';
import type { Scanner } from '../scan/scanner';
import { markOlderSaves } from './older-saves';
import { verifySums } from './verify';

const withFoldersAbove = (path: string): string[] => [path, ...foldersAbove(path)];

/** What an earlier check held against its sum. It may have been restored since, with its time. */
function listAccused(scanner: Scanner): string[] {
  return allOf(scanner.folders.values(), ({ triage }) => triage.report.items).flatMap(({ path, cause }) =>
    cause === 'recorded-hash' ? path : [],
  );
}

/**
 * Verifies the sums, and makes what that finds a finding of the runs. The deep check gives the verdict on each file that
 * differs, since it can tell damage from a file that a job has saved again, and remembers it.
 */
export async function verifyRuns(
  scanner: Scanner,
  asked: Parameters<typeof verifySums>[1],
  control: DeepControl,
): Promise<Verification> {
  const verification = await verifySums(scanner.disk, asked, control);
  const { problems } = verification;
  const only = new Set([
    ...problems.flatMap(({ path, status }) => (status === 'differs' ? path : [])),
    ...listAccused(scanner),
  ]);
  if (only.size === 0 && !problems.some(({ status }) => status === 'absent')) return verification;
  try {
    await scanner.scan();
    if (only.size > 0) await checkDeeply(scanner, new Set(allOf(only, withFoldersAbove)), { ...control, only });
    return { ...verification, problems: await markOlderSaves(scanner, problems) };
  } catch (error) {
    // The storage may fail now, but what was found stands.
    if (error instanceof Failure && problems.length > 0) return verification;
    throw error;
  }
}
