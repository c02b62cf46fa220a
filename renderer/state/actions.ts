import { groupBy, sumOf } from '../../app/model/collections';
import type { Method, Result } from '../../app/model/protocol/api';
import type { FixOutcome, TrashItem } from '../../app/model/results/changes';
import type { Preferences } from '../../app/model/protocol/preferences';
import { roomOf, type Fix } from '../../app/model/report';
import { CONFIG_FILE } from '../../app/model/run-config';
import { questionOf } from '../../app/text/verdict/grounds';
import { printable } from '../../app/text/printable';
import { SPARED_WEIGHTS } from '../../app/text/space';
import { countOf, formatBytes, formatNumber, listOf, sentences } from '../../app/text/wording';
import { contestedPath, FIX_LABELS } from '../model/fixes';
import { bridge } from './bridge';
import { ask, askToTrustMount } from './requests';
import { dismiss, getState, nameOfRun, notify, setState, shownFolder } from './store';

const MOST_TOLD = 3;
const NO_LONGER_APPLIES = 'That has changed since it was listed, so the fix no longer applies.';
const NOT_ON_RECORD = 'Nothing was undone: that change has been undone already, or its trash has been emptied.';

export const tell = (text: string): void => notify({ text });

export const runsOf = (outcomes: FixOutcome[]): string[] => [...new Set(outcomes.map(({ fix }) => fix.folder))];

/** One change at a time, so that a second click or key press cannot act on what the first has left. */
export async function change<M extends Method>(...request: Parameters<typeof ask<M>>): Promise<Result<M> | undefined> {
  if (getState().isChanging) return undefined;
  setState({ isChanging: true });
  try {
    return await ask(...request);
  } finally {
    setState({ isChanging: false });
  }
}

function describeDone(done: Fix[], forGood: boolean): string | undefined {
  const runs = [...new Set(done.map(({ folder }) => folder))].map(nameOfRun);
  const [only] = done.length === 1 ? done : [];
  const summary =
    (forGood && only?.summaryForGood) || (only?.summary ?? `${countOf(done.length, 'fix', 'fixes')} applied.`);
  return done.length > 0 ? `Done in ${listOf(runs)}: ${summary}` : undefined;
}

/** Names each fix that failed, under its reason. */
export function describeRefused(refused: FixOutcome[]): string {
  const byReason = [...groupBy(refused, ({ refusal }) => refusal)];
  const told = byReason.slice(0, MOST_TOLD).map(([reason, own]) => {
    const names = own.map(
      ({ fix }) => `${FIX_LABELS[fix.kind].toLowerCase()} ${fix.items[0] ?? `in ${nameOfRun(fix.folder)}`}`,
    );
    return `Not done: ${listOf(names, 5)}. ${reason}`;
  });
  const untold = sumOf(byReason.slice(MOST_TOLD), ([, own]) => own.length);
  return sentences(...told, untold > 0 && `And ${formatNumber(untold)} more, which are still listed in their runs.`);
}

export async function applyFixes(fixes: Fix[], forGood = false, trustMount?: boolean): Promise<void> {
  if (getState().isChanging) return;
  const ids = fixes.map(({ id }) => id);
  dismiss(({ topic }) => topic === undefined);
  setState({ applying: new Set(ids) });
  const ifRecommended = fixes.every(({ recommended }) => recommended);
  const result = await change('applyFixes', { ids, backTo: fixes[0]?.backTo, ifRecommended, forGood, trustMount });
  setState({ applying: new Set() });
  if (!result) return;

  const answered = new Set(result.outcomes.map(({ fix }) => fix.id));
  const outdated = fixes.flatMap((fix): FixOutcome[] =>
    answered.has(fix.id) ? [] : [{ fix, refusal: NO_LONGER_APPLIES }],
  );
  const outcomes = [...result.outcomes, ...outdated];
  const done = outcomes.flatMap(({ fix, refusal }) => (refusal ? [] : fix));
  const refused = outcomes.filter(({ refusal }) => refusal !== undefined);
  const text = sentences(
    describeDone(done, forGood && !outcomes.some(({ isSpared }) => isSpared)),
    describeRefused(refused),
    outcomes.some(({ isSpared }) => isSpared) && SPARED_WEIGHTS,
  );
  const isOutage = done.length === 0 && refused.every(({ mountDown, unfinished }) => mountDown && !unfinished);
  notify({ text, failed: refused.length > 0, undo: result.batch, runs: runsOf(outcomes), isOutage });

  const withoutRoom = refused.filter(({ diskFull }) => diskFull);
  if (withoutRoom[0]?.refusal && !forGood)
    offerForGood(
      withoutRoom.map(({ fix }) => fix),
      withoutRoom[0].refusal,
      trustMount,
    );
  const barred = outcomes.filter(({ untrustedMount }) => untrustedMount);
  const retry = (): Promise<void> =>
    applyFixes(
      barred.map(({ fix }) => fix),
      forGood,
      true,
    );
  if (barred[0]?.refusal) askToTrustMount(barred[0].refusal, () => void retry());
}

function offerForGood(fixes: Fix[], refusal: string, trustMount?: boolean): void {
  const bytes = formatBytes(sumOf(fixes, roomOf));
  dismiss(({ topic, undo }) => topic === undefined && undo === undefined);
  setState({
    question: {
      title: 'There is no room for the trash',
      paragraphs: [
        `${refusal} What these steps would move to the trash can be deleted instead. That frees ${bytes}, and cannot be undone.`,
      ],
      fixes: fixes.map((fix) => ({ ...fix, summary: fix.summaryForGood ?? fix.summary })),
      confirm: `Delete ${bytes} for good`,
      final: true,
      onConfirm: () => void applyFixes(fixes, true, trustMount),
    },
  });
}

/** Recommended fixes take one click. Any other first says why it is a matter of choice. */
export function proposeFixes(fixes: Fix[]): void {
  const contested = contestedPath(fixes);
  if (contested !== undefined)
    return notify({
      text: `Only one of these can become ${contested}, so nothing was done. Choose one.`,
      failed: true,
    });
  const offered = fixes.filter(({ recommended }) => !recommended);
  const [first] = offered;
  if (!first) return void applyFixes(fixes);
  setState({
    question: {
      title: fixes.length === 1 ? 'This is your choice to make' : `Apply ${countOf(fixes.length, 'fix', 'fixes')}?`,
      paragraphs: [],
      fixes: [...offered, ...fixes.filter(({ recommended }) => recommended)],
      confirm: fixes.length === 1 ? FIX_LABELS[first.kind] : 'Apply',
      onConfirm: () => void applyFixes(fixes),
    },
  });
}

export async function goBackTo(item: string): Promise<void> {
  const fix = await ask('planRollBack', { item });
  if (fix) proposeFixes([fix]);
}

/** Always by an id, so that asking twice cannot undo two things. */
export async function undo(
  which: ({ change: string } | { batch: string }) & { runs?: string[] },
  trustMount?: boolean,
): Promise<void> {
  const result = await change('undo', { ...which, trustMount });
  if (!result) return;
  const { undone, runs, refusal, untrustedMount } = result;
  if (refusal && untrustedMount) return askToTrustMount(refusal, () => void undo(which, true));
  const what = undone.length === 1 ? `: ${undone[0]}` : '.';
  const done =
    undone.length > 0 && `Undid ${countOf(undone.length, 'fix', 'fixes')} in ${listOf(runs.map(nameOfRun))}${what}`;
  const where = !done && which.runs && `In ${listOf(which.runs.map(nameOfRun))}:`;
  notify({
    text: sentences(where, sentences(done, refusal) || NOT_ON_RECORD),
    failed: refusal !== undefined,
    runs: which.runs,
  });
}

/** In a run, its own last change. Anywhere else it asks first, since the last change may be any run's. */
export function undoLast(): void {
  const [shown, { history }] = [shownFolder(getState()), getState().snapshot];
  const last = history.find(({ run }) => !shown || run === shown.path);
  if (!last) return tell(`There is nothing to undo${shown ? ` in ${nameOfRun(shown.path)}` : ''}.`);
  const onConfirm = (): void => void undo({ change: last.id, runs: [last.run] });
  if (shown) return onConfirm();
  const title = `Undo the last change, in ${nameOfRun(last.run)}?`;
  setState({ question: { title, paragraphs: [last.summary], confirm: 'Undo', onConfirm } });
}

export function confirmEmptyTrash(items: TrashItem[]): void {
  const bytes = formatBytes(sumOf(items, roomOf));
  const empty = async (trustMount?: boolean): Promise<void> => {
    const purged = await change('emptyTrash', { ids: items.map(({ id }) => id), trustMount }, () => empty(true));
    if (!purged) return;
    tell(`Deleted ${countOf(purged.length, 'item')} for good.`);
  };
  setState({
    question: {
      title: 'Empty the trash?',
      paragraphs: [
        `This deletes ${countOf(items.length, 'item')} for good and frees ${bytes}. No earlier fix can be undone after it.`,
      ],
      confirm: `Delete ${bytes} for good`,
      final: true,
      onConfirm: () => void empty(),
    },
  });
}

export function confirmDeleteSpared({ id, from, path, kept = '' }: TrashItem): void {
  const remove = async (trustMount?: boolean): Promise<void> => {
    if (await change('emptyTrash', { ids: [id], only: [id], trustMount }, () => remove(true)))
      tell(`Deleted ${from ?? path} for good.`);
  };
  setState({
    question: {
      title: `Delete ${printable(from ?? path)} for good?`,
      paragraphs: [kept],
      confirm: 'Delete it for good',
      final: true,
      onConfirm: () => void remove(),
    },
  });
}

export function confirmDeclare(run: string, line: string): void {
  const write = async (trustMount?: boolean): Promise<void> => {
    const result = await change('declare', { run, line, trustMount }, () => write(true));
    const [outcome] = result?.outcomes ?? [];
    if (outcome?.refusal && outcome.untrustedMount) return askToTrustMount(outcome.refusal, () => void write(true));
    if (!outcome) return;
    const text = outcome.refusal
      ? `The line was not added. ${outcome.refusal}`
      : `Added the line to ${outcome.fix.items[0]}.`;
    notify({ text, failed: outcome.refusal !== undefined, undo: result?.batch, runs: [run] });
  };
  setState({
    question: {
      title: questionOf(line),
      paragraphs: [
        line,
        `If so, add this line to ${CONFIG_FILE}. It then counts as known, and fixes may be recommended on the strength of it. It can be undone.`,
      ],
      confirm: 'Add the line',
      onConfirm: () => void write(),
    },
  });
}

export function chooseFolder(): void {
  if (bridge.kind === 'desktop') void ask('chooseFolder', {});
  else setState({ dialog: 'folders' });
}

export async function copy(text: string, what: string): Promise<void> {
  await navigator.clipboard.writeText(text).then(
    () => tell(`Copied ${what}.`),
    () => notify({ text: 'The browser does not allow copying here.', failed: true }),
  );
}

export function prefer(changes: Partial<Preferences>): void {
  void ask('setPreferences', changes);
}
