import type { Facts } from './facts';
import type { Finding } from './finding';
import { type Cause, type Item, type Report, type Run } from './report';

/** The first release stored reports and verdicts with no cause codes. These are its sentences, which no longer change. */
const SENTENCES: [RegExp, Cause][] = [
  [/A Git LFS pointer of /, 'lfs-pointer'],
  [/A web page of /, 'web-page'],
  [/^A Hugging Face download that stopped/, 'stopped-download'],
  [/are zeros: the data never reached the disk/, 'zeros'],
  [/The checksum of .* is wrong: /, 'checksum'],
];

/** Gives a stored item or finding the cause that it would have if it were made now. */
function withCause<T extends Item | Finding>(stored: T): T {
  if (!('reason' in stored) || 'cause' in stored) return stored;
  const cause = SENTENCES.find(([sentence]) => sentence.test(stored.reason))?.[1];
  return cause ? { ...stored, cause } : stored;
}

/** A stored finding as it would be made now. Earlier releases kept other fields in place of its facts, so those come from `fresh`. */
export function migrated(stored: Finding, fresh?: Finding): Finding {
  if (stored.verdict === 'unreadable') return stored;
  const facts = (stored.facts as Facts | undefined) ?? (fresh?.verdict === 'unreadable' ? undefined : fresh?.facts);
  return withCause({ ...stored, facts: facts ?? {} });
}

/** A stored report as it would be made now. The first release called a run's framework its `writer`. */
export function migratedReport({ runs, items, ...rest }: Report): Report {
  const migrate = ({ writer, ...run }: Run & { writer?: string | null }): Run => ({
    ...run,
    framework: run.framework ?? writer ?? null,
  });
  return { ...rest, runs: runs.map(migrate), items: items.map(withCause) };
}
