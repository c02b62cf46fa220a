import { checkFile } from '../formats/check';
import { corrupt, unreadable } from '../formats/finding';
import { checkpointReader, type Reader } from '../formats/reader';
import { leftoverOf, looseReader } from '../layouts';
import { asSalvage, type Artifact, type LooseVerdict } from '../layouts/artifact';
import { doubtPreallocated } from '../layouts/folder-checkpoint';
import { claimOf, hasCheckpointStem } from '../layouts/names';
import { mightBePickedUp } from '../layouts/salvaged';
import { hasCode } from '../storage/errors';
import type { Stamp } from '../storage/stamp';
import { baseName } from '../text/paths';
import { excerpt } from '../text/wording';
import type { Inspector, Pass } from './inspector';
import type { Unit } from './unit';

/** What Node puts in place of a byte that is not UTF-8. The file cannot be opened under the result. */
export const isMisspelled = (name: string): boolean => name.includes('\ufffd');
export const MISSPELLED = 'Could not be read: its name is not valid UTF-8.';

/** For a name that says nothing. */
function sniffingReader(location: string): Reader<LooseVerdict> {
  return {
    key: 'none',
    async read(source, depth) {
      const loose = await looseReader(location).read(source, depth);
      return loose.data ? loose : { finding: await checkFile(source, 'none', depth) };
    },
  };
}

export interface FoundFile {
  path: string;
  /** The names beside it. */
  siblings: readonly string[];
  /** If it is a link to the file. */
  link?: Stamp;
}

/** Judges one file of a run by its content, with its name speaking only where the content cannot. */
export async function inspectFile(
  inspector: Inspector,
  { path, siblings, link }: FoundFile,
  pass: Pass,
): Promise<Unit> {
  const name = baseName(path);
  const leftover = leftoverOf(name, siblings);
  const claim = claimOf(leftover?.of ?? name);
  const reader: Reader<LooseVerdict> =
    claim === 'none' ? sniffingReader(inspector.disk.location(path)) : checkpointReader(claim);
  const { finding, data, stamp, error } = await inspector.read(path, reader, pass);
  const found = { name, leftover, stamp: link ?? stamp, content: link && stamp };
  const unit = (...artifacts: Artifact[]): Unit => ({ artifacts, seen: [[path, error ? undefined : stamp]] });
  const nothing: Unit = { artifacts: [], seen: stamp ? [[path, stamp]] : [] };

  if (data) return unit({ kind: 'loose', ...found, ...data });
  if (!finding) return nothing;
  if ('salvaged' in finding && !mightBePickedUp(name)) return unit({ kind: 'loose', ...found, ...asSalvage(finding) });
  const looksLikeOne = claim !== 'none' || hasCheckpointStem(leftover?.of ?? name);
  if (hasCode(error, 'ENOENT')) {
    return isMisspelled(name) && looksLikeOne
      ? unit({ kind: 'checkpoint', name, leftover, finding: unreadable(MISSPELLED) })
      : nothing;
  }
  // Someone's private file, or a socket, is no finding unless its name makes it one.
  if (hasCode(error, 'EACCES', 'EPERM', 'EINVAL', 'ENXIO') && !looksLikeOne) return nothing;
  const judged = doubtPreallocated(finding, leftover);
  const checkpoint = unit({
    kind: 'checkpoint',
    name,
    leftover,
    stamp: found.stamp,
    content: found.content,
    finding: judged,
  });
  if (finding.verdict === 'whole' || 'verified' in finding) checkpoint.reread = rereader(inspector, path, reader);
  return checkpoint;
}

/** Made apart, so that it keeps nothing else alive. */
function rereader(inspector: Inspector, path: string, reader: Reader<unknown>): Unit['reread'] {
  return (deep) => inspector.read(path, reader, deep);
}

/** A name that says checkpoint, on something that is not opened: opening a FIFO or a device can block or act. */
export function describeNonFile(
  path: string,
  siblings: readonly string[],
  link?: { stamp: Stamp; target: string },
): Unit {
  const name = baseName(path);
  const leftover = leftoverOf(name, siblings);
  if (claimOf(leftover?.of ?? name) === 'none') return { artifacts: [], seen: [] };
  const finding = link
    ? corrupt(`Links to ${excerpt(link.target, 200)}, which is not there.`)
    : unreadable('Not checked: it is a pipe, a socket or a device, not a file.');
  return { artifacts: [{ kind: 'checkpoint', name, leftover, stamp: link?.stamp, finding }], seen: [] };
}
