import { readFileStore } from '../formats/filestore';
import type { Framework, LoaderMessage } from '../layout/framework';
import { countOf, excerpt, formatNumber, listOf } from '../text/wording';

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /connectFullMesh failed/,
    rank: 'symptom',
    meaning: 'The ranks may be dialling a dead job, through its rendezvous file.',
    remedy: 'Delete that file if its job is dead.',
    fits: ({ kind }) => kind === 'rendezvous',
  },
];

/** The file behind `init_method="file://…"`. The last rank to close it removes it, so a killed job leaves it. */
export const rendezvous: Framework = {
  auxiliary: {
    async inspect(source) {
      const store = await readFileStore(source);
      if (!store) return undefined;
      const { openHandles, keys, cutAt } = store;
      const named =
        keys.length > 0
          ? ` (${listOf(
              keys.map((key) => excerpt(key, 40)),
              2,
            )})`
          : '';
      const facts = `Rendezvous file with ${countOf(openHandles, 'open handle')} and ${countOf(keys.length, 'key')}${named}.`;
      const orphan = { role: 'rendezvous', status: 'orphaned' } as const;
      if (cutAt !== undefined) {
        const reason = `${facts} Its last record, at byte ${formatNumber(cutAt)}, is cut, so a restart will hang on it for good.`;
        return { ...orphan, reason, hangsRestart: true, remedy: { does: 'delete' } };
      }
      return {
        ...orphan,
        reason: `${facts} If its job is dead, a restart may hang or dial the dead ranks.`,
        whole: { depth: 'deep' },
        remedy: {
          does: 'delete',
          caution: "A running job's file looks the same, and that job would fail at its next new_group.",
        },
      };
    },
  },
  messages: MESSAGES,
};
