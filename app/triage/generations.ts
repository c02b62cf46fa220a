import { withoutGeneration } from '../layout/steps';
import { groupBy } from '../model/collections';
import type { Entry } from './entries';
import { compareTimes } from './order';

/**
 * Some scripts rotate saves as logrotate does, so that `state.pt.2` is older than `state.pt.1`. Others put the epoch
 * there. The times tell the two apart, and a number that counts backwards is then taken for no step at all.
 */
export function discountGenerations(entries: Entry[]): void {
  const numbered = entries.filter(({ name }) => withoutGeneration(name) !== name);
  for (const [base, own] of groupBy(numbered, ({ name }) => withoutGeneration(name))) {
    const [plain, first, second] = [base, `${base}.1`, `${base}.2`].map((one) =>
      entries.find(({ name }) => name === one),
    );
    const [newer, older] = second ? [first ?? plain, second] : [plain, first];
    if (!newer || !older || compareTimes(newer.position, older.position) <= 0) continue;
    for (const { position } of own) position.named = { ...position.named, counters: [] };
  }
}
