import { groupBy, sumOf } from '../../app/model/collections';
import type { Arguments, Method, Result } from '../../app/model/protocol/api';
import type { CheckSummary } from '../../app/model/results/checks';
import type { FixOutcome, TrashItem } from '../../app/model/results/changes';
import type { Preferences } from '../../app/model/protocol/preferences';
import { roomOf, type Fix } from '../../app/model/report';
import { CONFIG_FILE } from '../../app/model/run-config';
import { conditionOf } from '../../app/text/grounds';
import { printable } from '../../app/text/printable';
import { SPARED_WEIGHTS } from '../../app/text/space';
import { countOf, formatBytes, formatNumber, listOf, sentences } from '../../app/text/wording';
import { contestedPath, FIX_LABELS } from '../model/fixes';
import { nameOf } from '../model/runs';
import { bytesOverSlowMount } from '../model/slow-mount';
import { bridge } from './bridge';
import { ask, askToTrustMount } from './requests';
import { dismiss, getState, notify, rootOf, setState, shownFolder } from './store';

const MOST_TOLD = 3;
const LONG_READ_BYTES = 1e9;
const toldOfRemote = new Set<string>();

export const tell = (text: string): void => notify({ text });

export const nameOfRun = (folder: string): string => nameOf(folder, getState().snapshot.folders, rootOf(getState()));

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
  const summary = done.length === 1 && !forGood ? done[0]?.summary : `${countOf(done.length, 'fix', 'fixes')} applied.`;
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
  const result = await change('applyFixes', { ids, backTo: fixes[0]?.backTo, forGood, trustMount });
  setState({ applying: new Set() });
  if (!result) return;

  const { outcomes, batch } = result;
  const done = outcomes.flatMap(({ fix, refusal }) => (refusal ? [] : fix));
  const refused = outcomes.filter(({ refusal }) => refusal !== undefined);
  const text = sentences(
    describeDone(done, forGood),
    describeRefused(refused),
    outcomes.some(({ isSpared }) => isSpared) && SPARED_WEIGHTS,
  );
  const isOutage = done.length === 0 && refused.every(({ mountDown, unfinished }) => mountDown && !unfinished);
  notify({ text, failed: refused.length > 0, undo: batch, isOutage });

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
        ...fixes.slice(0, 8).map(({ summary }) => summary),
      ],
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
      paragraphs: offered.map(({ summary, caution }) => sentences(summary, caution)),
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
export async function undo(which: { change: string } | { batch: string }, trustMount?: boolean): Promise<void> {
  const result = await change('undo', { ...which, trustMount });
  if (!result) return;
  const { undone, runs, refusal, untrustedMount } = result;
  if (refusal && untrustedMount) return askToTrustMount(refusal, () => void undo(which, true));
  const what = undone.length === 1 ? `: ${undone[0]}` : '.';
  const done =
    undone.length > 0 && `Undid ${countOf(undone.length, 'fix', 'fixes')} in ${listOf(runs.map(nameOfRun))}${what}`;
  notify({ text: sentences(done, refusal) || 'That has been undone already.', failed: refusal !== undefined });
}

/** In a run, its own last change. Anywhere else it asks first, since the last change may be any run's. */
export function undoLast(): void {
  const [shown, { history }] = [shownFolder(getState()), getState().snapshot];
  const last = history.find(({ run }) => !shown || run === shown.path);
  if (!last) return tell(`There is nothing to undo${shown ? ` in ${nameOfRun(shown.path)}` : ''}.`);
  const onConfirm = (): void => void undo({ change: last.id });
  if (shown) return onConfirm();
  const title = `Undo the last change, in ${nameOfRun(last.run)}?`;
  setState({ question: { title, paragraphs: [last.summary], confirm: 'Undo', onConfirm } });
}

export function tellFindings(summary: CheckSummary | undefined): void {
  if (summary) notify({ text: summary.text, failed: summary.hasProblems, topic: 'check', stays: true });
}

/** Before a long read through a network mount, says once for each folder that there is a faster way. */
export function deepCheck(args: Arguments<'deepCheck'>): void {
  const check = (): void => void ask('deepCheck', args).then(tellFindings);
  const [root, bytes] = [rootOf(getState()), bytesOverSlowMount(getState().snapshot, args.items)];
  if (bytes < LONG_READ_BYTES || toldOfRemote.has(root)) return check();
  toldOfRemote.add(root);
  setState({
    question: {
      title: `This reads ${formatBytes(bytes)} over the network`,
      paragraphs: [
        'If ssh reaches a machine that has these files, open them as host:path instead. The check then runs beside the data, and is usually many times faster.',
      ],
      confirm: 'Check through the mount',
      onConfirm: check,
    },
  });
}

export const verifyResumePoint = (run: string): Promise<void> => ask('verifyResumePoint', { run }).then(tellFindings);

export async function findLastFinite(run: string): Promise<void> {
  const text = await ask('findLastFinite', { run });
  if (text) tellFindings({ text, hasProblems: false });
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
    const file = await change('declare', { run, line, trustMount }, () => write(true));
    if (file) tell(`Added the line to ${file}.`);
  };
  setState({
    question: {
      title: 'Is this true of your job?',
      paragraphs: [
        line,
        `Add it only if ${conditionOf(line)}. Once this line is in ${CONFIG_FILE}, it counts as known, and fixes may be recommended on the strength of it. To take it back, remove the line from that file.`,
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
