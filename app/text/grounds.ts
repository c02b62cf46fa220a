import type { Evidence } from '../model/evidence';
import { baseName } from '../model/files/paths';
import type { Run } from '../model/report';
import { CONFIG_FILE } from '../model/run-config';

export interface Ground extends Pick<Evidence, 'basis'> {
  subject: string;
  /** Absent if the run's detail has already said it. */
  why?: string;
  settledBy?: string;
}

/** What a run's verdict rests on, for a reader. A report that an earlier release saved has none. */
export function groundsOf({ evidence, detail }: Run): Ground[] {
  const subjects = [
    ['The resume point', evidence?.resume],
    ['What a restart loads', evidence?.restart],
  ] as const;
  const grounds = subjects.flatMap(([subject, one]): Ground | Ground[] =>
    one ? { ...one, subject, why: detail.includes(one.why) ? undefined : one.why } : [],
  );
  // One line may settle both.
  return grounds.map((one, index) =>
    grounds[index + 1]?.settledBy === one.settledBy ? { ...one, settledBy: undefined } : one,
  );
}

export function describeSeries({ series }: Run): string[] {
  return (series ?? []).map(
    ({ name, resume, current }) =>
      `${resume ? baseName(resume) : `nothing intact of ${name}`}${current ? '' : ' (not the current one)'}`,
  );
}

const CONDITIONS: Record<string, string> = {
  loads: 'that is what your job loads',
  series: 'these saves are all of one training',
  together: 'these files make one save',
  needs: 'a save is incomplete without it',
};

/** When a line for the config file is true, as a clause that follows "if". */
export const conditionOf = (line: string): string =>
  CONDITIONS[line.split(' ', 1)[0] ?? ''] ?? 'it is true of your job';

export const howToSettle = (line: string): string => `If ${conditionOf(line)}, add to ${CONFIG_FILE}:`;
