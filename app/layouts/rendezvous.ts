import { readFileStore } from '../formats/filestore';
import { countOf, excerpt, formatNumber, listOf } from '../text/wording';
import type { Layout } from './layout';

/** The file behind `init_method="file://…"`. The last rank to close it removes it, so a killed job leaves it. */
export const rendezvous: Layout = {
  loose: {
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
        return { ...orphan, reason, remedy: { does: 'delete' } };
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
};
