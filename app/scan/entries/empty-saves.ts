import type { Stamp } from '../../model/files/stamp';
import { torn } from '../../model/finding';
import { isNumbered, parseName } from '../../names/name';
import type { ScannedEntry } from './scanned-entry';

const EMPTY = torn('Empty: 0 bytes were written.');

/**
 * An empty file has no content to be known by. One whose name claims no format, such as `30000.zip`, is a torn save if
 * the whole saves beside it are named alike. This makes each such file a checkpoint in `scanned`.
 */
export function adoptEmptySaves(empty: Map<string, Stamp>, scanned: Map<string, ScannedEntry>): void {
  if (empty.size === 0) return;
  const saves = [...scanned.values()]
    .flatMap(({ artifacts }) => artifacts)
    .filter((one) => one.kind === 'checkpoint' && !one.folder && !one.leftover && one.finding.verdict === 'whole');
  const patterns = new Set(saves.map(({ name }) => parseName(name).pattern));
  const extensions = new Set(saves.map(({ name }) => parseName(name).extension).filter(Boolean));
  for (const [name, stamp] of empty) {
    const parsed = parseName(name);
    const isAlike = isNumbered(parsed)
      ? patterns.has(parsed.pattern)
      : parsed.hasCheckpointStem && extensions.has(parsed.extension);
    const entry = scanned.get(name);
    if (isAlike && entry?.artifacts.length === 0)
      scanned.set(name, { ...entry, artifacts: [{ kind: 'checkpoint', name, stamp, finding: EMPTY }] });
  }
}
