import { compareText, ROOT } from '../../../app/model/files/paths';
import type { LaunchSummary } from '../../../app/model/launch';
import type { CheckedChange } from '../../../app/model/results/changes';
import { REPORT_SCHEMA } from '../../../app/model/report';
import { printableJson } from '../../../app/text/printable';
import { formatAge, listOf } from '../../../app/text/wording';
import type { Options } from '../program';
import { HOW_TO_TRUST, paint, paragraph, print, warn } from '../terminal';
import { withFolder } from '../with-folder';

function linesOf(row: CheckedChange | LaunchSummary): string[] {
  const { run, time, by, summary } = row;
  const { id, obstacle } = 'batch' in row ? row : { id: 'launch'.padEnd(12), obstacle: undefined };
  return [
    `${paint(id, 'dim')}  ${paint(run, 'bold')}  ${paint(`${formatAge(time, Date.now())}, by ${by}`, 'dim')}`,
    ...paragraph(summary, 2),
    ...(obstacle ? paragraph(`It cannot be undone now. ${obstacle}`, 2, 'yellow') : []),
  ];
}

export function history(path: string, options: Options<'history'>): Promise<number> {
  return withFolder(path, options, async ({ engine }) => {
    const changes = await engine.call('history');
    const launches = await engine.call('listLaunches');
    const rows = [...changes, ...launches].sort((a, b) => compareText(b.time, a.time));
    if (options.json) print([printableJson({ schema: REPORT_SCHEMA, changes, launches })]);
    else if (rows.length === 0)
      print(['No change is on record. A change leaves the history when it is undone or purged.']);
    else
      print([...rows.flatMap(linesOf), ...(changes.length > 0 ? ['', '"undo --id ID" takes back one change.'] : [])]);
    return 0;
  });
}

/** An id is a change's, or else that of an item in the trash. */
export function undo(path: string, options: Options<'undo'>): Promise<number> {
  return withFolder(path, { ...options, changes: true }, async ({ engine }) => {
    const { id } = options;
    const { undone, runs, refusal, untrustedMount } = await engine.call('undo', { change: id });
    if (id !== undefined && runs.length === 0 && !refusal) {
      print([paint(`Put back ${await engine.call('putBack', { id })}.`)]);
      return 0;
    }
    const elsewhere = runs.filter((run) => run !== ROOT);
    print(undone.flatMap((summary) => paragraph(`Undone: ${summary}`, 0)));
    if (elsewhere.length > 0) print(paragraph(`That was in ${listOf(elsewhere, 10)}.`, 0));
    if (refusal) warn(refusal);
    else if (undone.length === 0) print(['There is nothing to undo.']);
    if (untrustedMount) warn(HOW_TO_TRUST);
    else if (refusal && id === undefined)
      warn('"history" lists every change, and "undo --id ID" takes back one by itself.');
    return refusal ? 1 : 0;
  });
}
