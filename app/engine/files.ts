import { checkFile, type NameClaim } from '../formats/check';
import { corrupt, unreadable } from '../formats/finding';
import { checkpointReader, type Reader } from '../formats/reader';
import { leftoverOf, looseReader } from '../layouts';
import { asSalvage, type LooseVerdict } from '../layouts/artifact';
import { doubtPreallocated } from '../layouts/folder-checkpoint';
import type { Leftover } from '../layouts/layout';
import { claimOf, hasCheckpointStem } from '../layouts/names';
import { mightBePickedUp } from '../layouts/salvaged';
import { hasCode } from '../storage/errors';
import type { Stamp } from '../storage/stamp';
import { ON_TAPE } from '../storage/tape';
import { baseName } from '../text/paths';
import { excerpt } from '../text/wording';
import type { Inspected, Inspector, Pass, Wanted } from './inspector';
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

/** A file of a run, with the reader that its name calls for. */
export interface RunFile extends Wanted<LooseVerdict> {
  name: string;
  leftover: Leftover | undefined;
  claim: NameClaim;
  link: Stamp | undefined;
}

export function runFileOf({ disk }: Inspector, { path, siblings, link }: FoundFile, name = baseName(path)): RunFile {
  const leftover = leftoverOf(name, siblings);
  const claim = claimOf(leftover?.of ?? name);
  const reader = claim === 'none' ? sniffingReader(disk.location(path)) : checkpointReader(claim);
  return { path, reader, name, leftover, claim, link };
}

export async function inspectFile(inspector: Inspector, found: FoundFile, pass: Pass): Promise<Unit> {
  const file = runFileOf(inspector, found);
  return unitOfFile(inspector, file, await inspector.read(file.path, file.reader, pass));
}

/** Judges one file of a run by its content, with its name speaking only where the content cannot. */
export function unitOfFile(
  inspector: Inspector,
  { path, reader, name, leftover, claim, link }: RunFile,
  { finding, data, stamp: content, error }: Inspected<LooseVerdict>,
): Unit {
  const stamp = link ?? content;
  const seen: Unit['seen'] = [[path, error && error.code !== ON_TAPE ? undefined : content]];
  const loose = data ?? (finding && 'salvaged' in finding && !mightBePickedUp(name) ? asSalvage(finding) : undefined);
  if (loose) return { artifacts: [{ kind: 'loose', name, leftover, stamp, content: link && content, ...loose }], seen };

  const looksLikeOne = claim !== 'none' || hasCheckpointStem(leftover?.of ?? name);
  const isGone = hasCode(error, 'ENOENT');
  if (isGone && isMisspelled(name) && looksLikeOne)
    return { artifacts: [{ kind: 'checkpoint', name, leftover, finding: unreadable(MISSPELLED) }], seen };
  // Someone's private file, a socket or an archive on tape is no finding unless its name makes it one.
  if (!finding || isGone || (!looksLikeOne && hasCode(error, 'EACCES', 'EPERM', 'EINVAL', 'ENXIO', ON_TAPE)))
    return { artifacts: [], seen: content ? [[path, content]] : [], vanished: isGone && !link && !isMisspelled(name) };

  const judged = doubtPreallocated(finding, leftover);
  return {
    artifacts: [{ kind: 'checkpoint', name, leftover, stamp, content: link && content, finding: judged }],
    seen,
    reread: finding.verdict === 'whole' || 'verified' in finding ? rereader(inspector, path, reader) : undefined,
  };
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
