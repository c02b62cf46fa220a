import { LifeBuoy } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Item } from '../../app/model/report';
import { printable } from '../../app/text/printable';
import { formatNumber, sentences } from '../../app/text/wording';
import { change } from '../state/actions';
import { ask } from '../state/requests';
import { isReadOnly, notifierHere, setState, useStore } from '../state/store';

async function write(item: string, trustMount?: boolean): Promise<void> {
  const notify = notifierHere();
  const result = await change('salvage', { item, trustMount }, () => write(item, true));
  if (result) notify({ text: sentences(result.written && `Wrote ${result.written}.`, result.summary) });
}

/** First says what can be had, and writes only when that is confirmed. */
async function assess(item: string): Promise<void> {
  const notify = notifierHere();
  const plan = await ask('assessSalvage', { item });
  if (!plan) return;
  if (plan.whole === 0) return notify({ text: plan.summary });
  if (plan.obstacle) return notify({ text: plan.obstacle, failed: true });
  const outcome =
    plan.lost.length === 0
      ? 'The new file will be a full checkpoint, and will be offered in the place of this one.'
      : `The new file will leave out what is lost. It is labelled as partial, and no job will pick it up.`;
  setState({
    question: {
      title: 'Salvage what is whole?',
      paragraphs: [plan.summary, outcome, `It is written beside ${printable(item)}, which is not changed.`],
      list:
        plan.lost.length > 0
          ? { label: `What is lost (${formatNumber(plan.lost.length)})`, entries: plan.lost }
          : undefined,
      confirm: 'Write the new file',
      onConfirm: () => void write(item),
    },
  });
}

export function SalvageButton({ path }: { path: string }): ReactNode {
  const readOnly = useStore(isReadOnly);
  const [busy, setBusy] = useState(false);
  const start = (): void => {
    if (busy) return;
    setBusy(true);
    void assess(path).finally(() => setBusy(false));
  };
  return (
    <button disabled={readOnly} aria-disabled={busy} onClick={start}>
      <LifeBuoy size={14} aria-hidden /> Salvage…
    </button>
  );
}

export function Salvage({ item }: { item: Item }): ReactNode {
  return (
    <div className="offer">
      <p>Copy the tensors that are whole into a new file.</p>
      <SalvageButton path={item.path} />
    </div>
  );
}
