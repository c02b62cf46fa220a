import { sameStamp, withoutInode } from '../../model/files/stamp';
import { unreadable } from '../../model/finding';
import { migrated } from '../../model/migrations';
import type { DeepCheckPart, PartVerdicts } from '../../model/results/checks';
import type { Scanner } from '../scanner';
import { checkDeeply, listDeepWork, type DeepControl } from './deep-check';

/** Deals out files, the largest first, each to the part that has least. A sharded checkpoint may go to several. */
export function divide(scanner: Scanner, count: number): DeepCheckPart[] {
  const files = listDeepWork(scanner, 'all').flatMap(({ path: checkpoint, before }) =>
    before.seen.flatMap(([path, stamp]) => (stamp?.kind === 'file' ? { checkpoint, path, bytes: stamp.size } : [])),
  );
  const parts = Array.from({ length: Math.min(count, files.length) }, (): DeepCheckPart => ({
    bytes: 0,
    checkpoints: [],
    files: [],
  }));
  for (const { checkpoint, path, bytes } of files.sort((a, b) => b.bytes - a.bytes)) {
    const part = parts.reduce((least, other) => (other.bytes < least.bytes ? other : least));
    part.bytes += bytes;
    part.checkpoints.push(checkpoint);
    part.files.push(path);
  }
  return parts.map((part) => ({ ...part, checkpoints: [...new Set(part.checkpoints)] }));
}

export async function checkPart(
  scanner: Scanner,
  { checkpoints, files, bytes }: DeepCheckPart,
  control: DeepControl,
): Promise<PartVerdicts> {
  const only = new Set(files);
  const verdicts = new Map<string, PartVerdicts[number]>();
  const collect: DeepControl['amend'] = (path, result) => {
    const { stamp, finding, deep } = result;
    if (deep && finding && only.has(path)) verdicts.set(path, [path, stamp ? withoutInode(stamp) : null, finding]);
    return result;
  };
  const onPlanned = (): void => control.onPlanned?.(bytes);
  await checkDeeply(scanner, new Set(checkpoints), { ...control, only, amend: collect, onPlanned });
  return [...verdicts.values()];
}

/** Puts the parts' verdicts in the place of the quick ones. A file that has changed since keeps its quick verdict. */
export function mergeParts(scanner: Scanner, parts: DeepCheckPart[], results: (PartVerdicts | null)[]): Promise<void> {
  const all = parts.flatMap(({ files }, index) => {
    const lost = unreadable(`Not checked: part ${index} of the deep check failed, or has not finished.`);
    return results[index] ?? files.map((path): PartVerdicts[number] => [path, null, lost]);
  });
  const verdicts = new Map(all.map((verdict) => [verdict[0], verdict]));
  const amend: DeepControl['amend'] = (path, result) => {
    const [, stamp, finding] = verdicts.get(path) ?? [];
    const own = result.finding;
    if (!finding || !own || (stamp !== null && !sameStamp(stamp, result.stamp))) return result;
    const isOpen = own.verdict === 'whole' || ('verified' in own && finding.verdict !== 'unreadable');
    return isOpen ? { ...result, finding: migrated(finding, own) } : result;
  };
  // With no file to read through, the pass only takes each quick result and amends it.
  return checkDeeply(scanner, 'all', { only: new Set(), amend });
}
