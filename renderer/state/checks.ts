import { allOf } from '../../app/model/collections';
import type { Arguments } from '../../app/model/protocol/api';
import type { Item } from '../../app/model/report';
import type { CheckSummary } from '../../app/model/results/checks';
import { damagedPathsOf, summariseCancelled } from '../../app/text/check-summary';
import { formatBytes } from '../../app/text/wording';
import { bytesOverSlowMount } from '../model/slow-mount';
import { ask } from './requests';
import { getState, notifierHere, notify, rootOf, setState, type Notice } from './store';

/** The checks that read every byte, and what is told of them. */

const LONG_READ_BYTES = 1e9;
const toldOfRemote = new Set<string>();
const underWay = new Set<string>();

const allItems = (): Item[] => allOf(getState().snapshot.folders.values(), ({ items }) => items);

/** A check that is asked for again before it has ended is not queued twice. */
async function check(
  what: unknown,
  request: () => Promise<CheckSummary | undefined>,
  tell: (notice: Notice) => void = notifierHere(),
): Promise<void> {
  const root = rootOf(getState());
  const [key, before] = [JSON.stringify([root, what]), damagedPathsOf(allItems())];
  if (underWay.has(key)) return;
  underWay.add(key);
  const ended = await request().finally(() => underWay.delete(key));
  const summary = root === rootOf(getState()) && (ended ?? summariseCancelled(allItems(), before));
  if (summary) tell({ text: summary.text, failed: summary.hasProblems, topic: 'check', stays: true });
}

function tellOfAll(notice: Notice): void {
  const runs = [...getState().snapshot.folders.values()].filter(({ run }) => run);
  notify(runs.length > 1 ? { ...notice, text: `In all runs: ${notice.text}` } : notice);
}

/** Before a long read through a network mount, says once for each folder that there is a faster way. */
export function deepCheck(args: Arguments<'deepCheck'>): void {
  const start = (): void => void check(args, () => ask('deepCheck', args), args.items ? undefined : tellOfAll);
  const [root, bytes] = [rootOf(getState()), bytesOverSlowMount(getState().snapshot, args.items)];
  if (bytes < LONG_READ_BYTES || toldOfRemote.has(root)) return start();
  toldOfRemote.add(root);
  setState({
    question: {
      title: `This reads ${formatBytes(bytes)} over the network`,
      paragraphs: [
        'If ssh reaches a machine that has these files, open them as host:path instead. The check then runs beside the data, and is usually many times faster.',
      ],
      confirm: 'Check through the mount',
      onConfirm: start,
    },
  });
}

export const verifyResumePoint = (run: string): Promise<void> =>
  check(['verify', run], () => ask('verifyResumePoint', { run }));

export const findLastFinite = (run: string): Promise<void> =>
  check(['finite', run], async () => {
    const text = await ask('findLastFinite', { run });
    return text === undefined ? undefined : { text, hasProblems: false };
  });
