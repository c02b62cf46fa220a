import type { TrashItem } from '../../app/model/api';
import { sumOf } from '../../app/model/collections';
import type { Preferences } from '../../app/model/preferences';
import type { Fix } from '../../app/model/report';
import { CONFIG_FILE } from '../../app/model/run-config';
import { conditionOf } from '../../app/text/grounds';
import { countOf, formatBytes, sentences } from '../../app/text/wording';
import { FIX_LABELS } from '../model/fixes';
import { bridge } from './bridge';
import { ask, askToTrustMount } from './requests';
import { getState, setState } from './store';

export const tell = (text: string): void => setState({ notice: { text } });

export async function applyFixes(fixes: Fix[], forGood = false, trustMount?: boolean): Promise<void> {
  const ids = fixes.map(({ id }) => id);
  setState({ applying: new Set(ids), notice: undefined });
  const result = await ask('applyFixes', { ids, forGood, trustMount });
  setState({ applying: new Set() });
  if (!result) return;

  const { outcomes, batch } = result;
  const done = outcomes.flatMap(({ fix, refusal }) => (refusal ? [] : fix));
  const refusal = outcomes.find((outcome) => outcome.refusal)?.refusal;
  const summary = done.length === 1 && !forGood ? done[0]?.summary : `${countOf(done.length, 'fix', 'fixes')} applied.`;
  const text = sentences(done.length > 0 && `Done: ${summary}`, refusal);
  const mended = new Map(getState().mended);
  if (batch) for (const { folder } of done) mended.set(folder, batch);
  setState({ notice: { text, failed: refusal !== undefined, undo: batch }, mended });

  const withoutRoom = outcomes.flatMap(({ fix, diskFull }) => (diskFull ? fix : []));
  if (withoutRoom.length > 0 && !forGood) offerForGood(withoutRoom, refusal ?? '', trustMount);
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
  const bytes = formatBytes(sumOf(fixes, (fix) => fix.bytes));
  setState({
    notice: undefined,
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

export async function undo(batch?: string, trustMount?: boolean): Promise<void> {
  const result = await ask('undo', { batch, trustMount });
  if (!result) return;
  const { undone, refusal, untrustedMount } = result;
  if (refusal && untrustedMount) return askToTrustMount(refusal, () => void undo(batch, true));
  const done = undone.length > 0 && `Undid ${countOf(undone.length, 'fix', 'fixes')}.`;
  if (refusal) return setState({ notice: { text: sentences(done, refusal), failed: true } });
  setState({ mended: new Map([...getState().mended].filter(([, other]) => batch !== undefined && other !== batch)) });
  tell(done || 'There is nothing to undo.');
}

export function confirmEmptyTrash(items: TrashItem[]): void {
  const bytes = formatBytes(sumOf(items, (item) => item.bytes));
  const empty = async (trustMount?: boolean): Promise<void> => {
    const purged = await ask('emptyTrash', { ids: items.map(({ id }) => id), trustMount }, () => empty(true));
    if (!purged) return;
    setState({ mended: new Map() });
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

export function confirmDeclare(run: string, line: string): void {
  const write = async (trustMount?: boolean): Promise<void> => {
    const file = await ask('declare', { run, line, trustMount }, () => write(true));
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
    () => setState({ notice: { text: 'The browser does not allow copying here.', failed: true } }),
  );
}

export function prefer(changes: Partial<Preferences>): void {
  void ask('setPreferences', changes);
}
