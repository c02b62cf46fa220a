import type { Evidence } from '../model/evidence';
import { baseName } from '../model/paths';
import type { Run } from '../model/report';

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
  return subjects.flatMap(([subject, one]) =>
    one ? { ...one, subject, why: detail.includes(one.why) ? undefined : one.why } : [],
  );
}

export function describeSeries({ series }: Run): string[] {
  return (series ?? []).map(
    ({ name, resume, current }) =>
      `${name}: ${resume ? baseName(resume) : 'nothing intact'}${current ? '' : ' (ended earlier)'}`,
  );
}
