import { groupBy, sumOf } from '../../../app/model/collections';
import { isWithin, ROOT } from '../../../app/model/files/paths';
import type { FixResult } from '../../../app/model/results/changes';
import { roomOf, type Fix, type Report, type Run, type Status } from '../../../app/model/report';
import type { FixSelection } from '../../../app/model/results/changes';
import { answerOf, awaitsQuiet, howToSettle, questionOf } from '../../../app/text/verdict/grounds';
import { awaitsStop } from '../../../app/text/events';
import { SPARED_WEIGHTS, STALE_LISTINGS } from '../../../app/text/space';
import { commandFor, depthFlagOf } from '../../../app/text/verdict/next-step';
import { countOf, formatBytes, sentences } from '../../../app/text/wording';
import type { Options } from '../program';
import { sameFolder } from '../same-folder';
import { HOW_TO_TRUST, paint, paragraph } from '../terminal';

const HOW_SPARED = `${SPARED_WEIGHTS} "purge" lists it, and "purge --id ID --yes" deletes it.`;

function summaryOf({ summary, summaryForGood = summary, folder }: Fix, { trash }: Options<'fix'>): string {
  const worded = trash ? summary : summaryForGood;
  return folder === ROOT ? worded : `${folder}: ${worded}`;
}

export function previewLines(plan: Fix[], { fixes, items, runs, storage }: Report, options: Options<'fix'>): string[] {
  const lines = plan.length === 0 ? ['No fix is recommended.'] : [paint('These fixes would be applied:', 'bold')];
  lines.push(...plan.flatMap((one) => [...paragraph(summaryOf(one, options), 2), ...cautionLines(one, 4)]));
  const offered =
    options.id || options.backTo || options.run || options.only ? [] : fixes.filter(({ recommended }) => !recommended);
  if (offered.length > 0) lines.push('', paint('These are only offered. To apply one, add --id ID --yes:', 'bold'));
  for (const one of offered)
    lines.push(...paragraph(`${one.id}  ${summaryOf(one, options)}`, 2), ...cautionLines(one, 20));
  if (plan.length > 0) {
    const bytes = formatBytes(sumOf(plan, roomOf));
    const fate = options.trash
      ? `${bytes} would go to the trash, and "undo" brings it back`
      : `${bytes} would be deleted for good`;
    lines.push('', `Nothing has been changed. Add --yes to apply: ${fate}.`);
    if (!options.trash && plan.some(({ kind }) => kind === 'set-aside')) lines.push(...paragraph(HOW_SPARED, 0));
    if (storage?.freshListings === false && !options.trustMount) lines.push(`${STALE_LISTINGS} ${HOW_TO_TRUST}`);
  }
  if (options.trash) lines.push(...trashWarnings(runs));
  return [...lines, ...leftAlone({ items, runs, fixes })];
}

/** Why a fix is only offered, and the line that would settle it if that is a guess. */
function cautionLines({ caution, evidence }: Fix, indent: number): string[] {
  const doubt = evidence?.basis === 'guessed' ? evidence : undefined;
  const why = sentences(doubt && `This rests on a guess. ${doubt.why}`, caution !== doubt?.why && caution);
  const line = doubt?.settledBy && `${questionOf(doubt.settledBy)} ${howToSettle(doubt.settledBy)}`;
  return [...(why ? paragraph(why, indent, 'dim') : []), ...(line ? [' '.repeat(indent) + paint(line, 'dim')] : [])];
}

const isBroken = ({ state, resumesAsItIs }: Run): boolean =>
  (state === 'attention' && !resumesAsItIs) || state === 'unresumable';

/** The runs that the fixes have not mended, each with what is offered for it. */
export function stillBroken(path: string, report: Report, selection: FixSelection, options: Options<'fix'>): string[] {
  const asked = 'runs' in selection ? selection.runs : undefined;
  const fixesIn = groupBy(report.fixes, ({ folder }) => folder);
  const command = commandFor('fix', sameFolder(path, options), depthFlagOf(report));
  return report.runs
    .filter(isBroken)
    .filter((run) => asked?.some((folder) => isWithin(run.path, folder)) ?? true)
    .flatMap((run) => {
      const fixes = fixesIn.get(run.path) ?? [];
      const state = run.state === 'unresumable' ? 'still cannot be resumed' : 'still needs attention';
      return [
        '',
        paint(`${run.name ?? run.path} ${state}.`, 'yellow'),
        ...paragraph(answerOf(run), 2),
        ...fixes.flatMap((one) => [
          ...paragraph(
            `${one.recommended ? 'Recommended' : 'Offered'}: ${summaryOf({ ...one, folder: ROOT }, options)}`,
            2,
          ),
          ...(one.recommended ? [] : cautionLines(one, 4)),
          `    ${paint(`${command} --id ${one.id} --yes`)}`,
        ]),
        ...(fixes.length === 0 && !awaitsQuiet(run, fixes) ? ['  No fix can be offered for it.'] : []),
      ];
    });
}

function trashWarnings(runs: Run[]): string[] {
  return runs.flatMap(({ path, trashWarning }) =>
    trashWarning ? paragraph(`${path === ROOT ? '' : `${path}: `}${trashWarning}`, 0, 'yellow') : [],
  );
}

function leftAlone({ items, runs, fixes }: Pick<Report, 'items' | 'runs' | 'fixes'>): string[] {
  const fixesIn = groupBy(fixes, ({ folder }) => folder);
  const withheld = runs.filter((run) => awaitsQuiet(run, fixesIn.get(run.path) ?? [])).length;
  const count = (wanted: Status): number => items.filter(({ status, partOf }) => status === wanted && !partOf).length;
  const [writing, unreadable] = [count('writing') + withheld, count('unreadable')];
  return [
    writing > 0 &&
      `Left alone: ${countOf(writing, 'item')} that a job may still be writing. If the job is dead, add --quiet-for 0.`,
    runs.some((run) => awaitsStop(run, fixesIn.get(run.path) ?? [])) &&
      'Going back is not listed while the job may still be saving. Stop the job, and add --quiet-for 0.',
    unreadable > 0 && `Left alone: ${countOf(unreadable, 'item')} that could not be checked. "scan" says why.`,
  ].filter((line) => line !== false);
}

export function resultLines(
  { outcomes, recovered }: FixResult,
  after: Report | undefined,
  options: Options<'fix'>,
): string[] {
  const { runs = [], items = [], fixes = [] } = after ?? {};
  const lines = recovered.flatMap((summary) => paragraph(`Took back an interrupted fix: ${summary}`, 0));
  const [tried, skipped] = [outcomes.filter(({ notBegun }) => !notBegun), outcomes.filter(({ notBegun }) => notBegun)];
  for (const [index, { fix: one, refusal, unfinished, isSpared }] of tried.entries()) {
    const label = refusal ? paint(unfinished ? 'Stopped' : 'Refused', 'red') : paint('Done   ', 'green');
    lines.push(`${label}  ${paint(summaryOf(one, isSpared ? { ...options, trash: true } : options))}`);
    if (refusal && refusal !== tried[index + 1]?.refusal) lines.push(...paragraph(refusal, 9));
  }
  if (skipped[0]) lines.push(paint(`Left     ${countOf(skipped.length, 'fix', 'fixes')}. ${skipped[0].refusal}`));
  if (outcomes.length === 0) lines.push('No fix is recommended.');

  const done = outcomes.filter(({ refusal, isSpared }) => !refusal && !isSpared).map((outcome) => outcome.fix);
  const bytes = formatBytes(sumOf(done, roomOf));
  if (done.length > 0 && done.every(({ kind }) => kind === 'accept' || kind === 'move-away'))
    lines.push('', '"undo" takes this back.');
  else if (done.length > 0) {
    lines.push(
      '',
      options.trash
        ? `${bytes} went to the trash, where it still counts against quota. "undo" takes this back; "purge" frees the space.`
        : `Deleted ${bytes} for good.`,
    );
  }
  if (outcomes.some(({ isSpared }) => isSpared)) lines.push('', ...paragraph(HOW_SPARED, 0));
  if (options.trash && outcomes.some(({ diskFull }) => diskFull)) {
    lines.push('There is no room for the trash. Free some space, or add --no-trash to delete for good.');
  }
  if (outcomes.some(({ untrustedMount }) => untrustedMount)) lines.push(...paragraph(HOW_TO_TRUST, 0));
  const folders = new Set(tried.map((outcome) => outcome.fix.folder));
  const mended = runs.filter((run) => folders.has(run.path));
  for (const { path, restart } of mended.filter((run) => !isBroken(run))) {
    lines.push(...paragraph(`${path === ROOT ? '' : `${path}: `}${restart.summary}`, 0, 'bold'));
  }
  return [...lines, ...(options.trash ? trashWarnings(mended) : []), ...leftAlone({ items, runs, fixes })];
}
