import { hasCheckpointStem, stemOf } from '../formats/name-words';
import { hasCounter, progressInName } from '../layout/steps';
import { torn } from '../model/finding';
import type { Stamp } from '../model/stamp';
import type { ScannedEntry } from './scanned-entry';

const EMPTY = torn('Empty: 0 bytes were written.');

const extensionOf = (name: string): string => name.slice(stemOf(name).length);

/**
 * An empty file has no content to be known by. One whose name claims no format, such as `30000.zip`, is a torn save if
 * the whole saves beside it are named alike. This makes each such file a checkpoint in `scanned`.
 */
export function adoptEmptySaves(empty: Map<string, Stamp>, scanned: Map<string, ScannedEntry>): void {
  if (empty.size === 0) return;
  const saves = [...scanned.values()]
    .flatMap(({ artifacts }) => artifacts)
    .filter((one) => one.kind === 'checkpoint' && !one.folder && !one.leftover && one.finding.verdict === 'whole');
  const series = new Set(saves.map(({ name }) => progressInName(name).series));
  const extensions = new Set(saves.map(({ name }) => extensionOf(name)).filter(Boolean));
  for (const [name, stamp] of empty) {
    const isAlike = hasCounter(name)
      ? series.has(progressInName(name).series)
      : hasCheckpointStem(name) && extensions.has(extensionOf(name));
    const entry = scanned.get(name);
    if (isAlike && entry?.artifacts.length === 0)
      scanned.set(name, { ...entry, artifacts: [{ kind: 'checkpoint', name, stamp, finding: EMPTY }] });
  }
}
