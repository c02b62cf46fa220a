import { unreadable, type Finding } from '../formats/finding';
import { sameStamp, type Stamp } from '../storage/stamp';
import { checkDeeply, listDeepWork, type DeepControl } from './deep-check';
import type { Survey } from './survey';

/** One machine's share of a deep check. */
export interface Part {
  bytes: number;
  /** The checkpoints that its files belong to. */
  checkpoints: string[];
  files: string[];
}

/** The stamp has no inode, which two machines may not agree on. */
export type PartVerdicts = [path: string, stamp: Stamp | null, finding: Finding][];

/** Deals out files, the largest first, each to the part that has least. A sharded checkpoint may go to several. */
export function divide(survey: Survey, count: number): Part[] {
  const files = listDeepWork(survey, 'all').flatMap(({ path: checkpoint, seen }) =>
    seen.flatMap(([path, stamp]) => (stamp?.kind === 'file' ? { checkpoint, path, bytes: stamp.size } : [])),
  );
  const parts = Array.from({ length: Math.min(count, files.length) }, (): Part => ({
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
  survey: Survey,
  { checkpoints, files, bytes }: Part,
  control: DeepControl,
): Promise<PartVerdicts> {
  await checkDeeply(survey, new Set(checkpoints), {
    ...control,
    only: new Set(files),
    onPlanned: () => control.onPlanned?.(bytes),
  });
  return files.flatMap((path): PartVerdicts => {
    const { stamp, finding } = survey.inspector.deepResultOf(path) ?? {};
    return finding ? [[path, stamp ? { ...stamp, inode: undefined } : null, finding]] : [];
  });
}

/** A file that has changed since its part read it keeps its quick verdict, and its item says so. */
export function mergeParts(survey: Survey, parts: Part[], results: (PartVerdicts | null)[]): Promise<void> {
  for (const [index, { files }] of parts.entries()) {
    const lost = unreadable(`Not checked: part ${index} of the deep check failed, or has not finished.`);
    const verdicts = results[index] ?? files.map((path): PartVerdicts[number] => [path, null, lost]);
    for (const [path, stamp, finding] of verdicts) {
      survey.inspector.overrule(path, finding, (now) => stamp === null || sameStamp(stamp, now));
    }
  }
  return survey.scan();
}
