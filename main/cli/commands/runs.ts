import nodePath from 'node:path';
import { Failure } from '../../../app/model/failure';
import { isProblem, REPORT_SCHEMA, type Report, type Run } from '../../../app/model/report';
import { endingLabelOf } from '../../../app/text/ending';
import { eventLabelOf } from '../../../app/text/events';
import { printableJson } from '../../../app/text/printable';
import { headlineOf, progressOf, standingOf, STANDINGS, type Standing } from '../../../app/text/reports/run-table';
import { describeFullDisk } from '../../../app/text/space';
import { countOf, formatAge, formatBytes, sentences } from '../../../app/text/wording';
import type { Options } from '../program';
import { paint, print, table, warn } from '../terminal';
import { withFolder } from '../with-folder';

const HEADINGS = ['RUN', 'RESTART', 'JOB', 'STEP', 'LAST SAVE', 'SIZE', 'FRAMEWORK', 'ENDED'];

type Row = Run & { root: string; standing: Standing };

function rowsOf({ root, runs, fixes }: Report): Row[] {
  const mendable = new Set(fixes.filter(({ recommended }) => recommended).map(({ folder }) => folder));
  return runs.map((run) => ({ root, ...run, standing: standingOf(run, mendable.has(run.path)) }));
}

function tableOf(rows: Row[]): string[] {
  const isShared = (row: Row): boolean => rows.some((other) => other.name === row.name && other.root !== row.root);
  const hasEvents = rows.some(eventLabelOf);
  const cellsOf = (row: Row): string[] => [
    isShared(row) ? nodePath.join(row.root, row.path) : (row.name ?? row.path),
    row.standing,
    row.job?.state ?? '',
    progressOf(row),
    row.job?.lastSave ? formatAge(row.job.lastSave, Date.now()) : '',
    row.job ? formatBytes(row.job.diskBytes) : '',
    row.framework ?? '',
    endingLabelOf(row),
    ...(hasEvents ? [eventLabelOf(row)] : []),
  ];
  const urgentFirst = rows.toSorted((a, b) => STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing));
  return table(hasEvents ? [...HEADINGS, 'EVENT'] : HEADINGS, urgentFirst.map(cellsOf));
}

/** A path that cannot be read is named, and the others are still listed. */
export async function runs(paths: string[], options: Options<'runs'>): Promise<number> {
  const reports: Report[] = [];
  for (const path of paths) {
    try {
      const report = await withFolder(path, { ...options, quickOnly: true }, async ({ engine }) => {
        await engine.call('rescan');
        await engine.call('readLogs', {});
        return engine.call('report');
      });
      reports.push(report);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      warn(`ckpt-triage: ${error.message}`);
    }
  }
  if (reports.length === 0) return 2;

  const rows = reports.flatMap(rowsOf);
  const unreadable = reports
    .flatMap(({ items }) => items)
    .filter(({ kind, status }) => kind === 'folder' && status === 'unreadable');
  const headline = sentences(
    `${headlineOf(rows.map(({ standing }) => standing))}.`,
    ...reports.map(({ root, runs: own, space }) =>
      describeFullDisk(own, space, paths.length > 1 ? `The disk of ${root}` : undefined),
    ),
    unreadable.length > 0 && `${countOf(unreadable.length, 'folder')} could not be read, and may hold more runs.`,
    ...reports.map(({ emptyBecause }) => emptyBecause),
  );
  if (options.json) print([printableJson({ schema: REPORT_SCHEMA, time: reports[0]?.time, runs: rows })]);
  else print([...(rows.length > 0 ? [...tableOf(rows), ''] : []), paint(headline)]);
  if (reports.length < paths.length) return 2;
  return reports.some(({ items }) => items.some(({ status }) => isProblem(status))) ? 1 : 0;
}
