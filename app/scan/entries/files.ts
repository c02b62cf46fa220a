import { isPlainText } from '../../formats/impostors';
import { checkpointReader, type Reader } from '../../formats/reader';
import { doubtPreallocated } from '../../layout/folder-checkpoint';
import type { FrameworkRegistry } from '../../layout/registry';
import { mightBePickedUp } from '../../layout/salvage-names';
import { asSalvage, type AuxiliaryVerdict } from '../../model/artifact';
import { baseName } from '../../model/files/paths';
import type { Stamp } from '../../model/files/stamp';
import { corrupt, inUnknownFormat, isDamaged, unreadable } from '../../model/finding';
import { parseName, withoutExtension } from '../../names/name';
import { hasCode } from '../../storage/errors';
import { ON_TAPE } from '../../storage/tape';
import { excerpt, notMounted } from '../../text/wording';
import type { FileResult, ReadPass } from '../reads/file-result';
import type { ReadCache, RunFile } from '../reads/read-cache';
import type { ScannedEntry } from './scanned-entry';

/** What Node puts in place of a byte that is not UTF-8. The file cannot be opened under the result. */
export const isMisspelled = (name: string): boolean => name.includes('\ufffd');
export const MISSPELLED = 'Could not be read: its name is not valid UTF-8.';

const HEAD_BYTES = 4096;
/** Darknet's, Caffe's, MXNet's, Paddle's and the like. A bare `.model` is usually a tokenizer's. */
const SAVE_EXTENSION = /\.(\w*(weights|params|ckpt|checkpoint)|\w+model|mdl)$/i;

const hasCheckpointStem = (name: string): boolean => parseName(name).hasCheckpointStem;

/** `model.pt.gz` and `model.ckpt-100.data-00000-of-00001` have more than one extension. */
const soundsLikeSave = (name: string): boolean =>
  parseName(name).suggests !== 'sample' &&
  (SAVE_EXTENSION.test(name) || [name, withoutExtension(name)].some(hasCheckpointStem));

/** For a name that says nothing, so that only unmistakable content counts. */
function sniffingReader(
  auxiliary: Reader<AuxiliaryVerdict>,
  name: string,
  isNamedByHash: boolean,
): Reader<AuxiliaryVerdict> {
  return {
    key: 'none',
    async read(source, depth, formats) {
      const read = await auxiliary.read(source, depth, formats);
      if (read.data) return read;
      const finding = await formats.check(source, undefined, depth);
      if (!finding && isNamedByHash)
        return { finding: { verdict: 'whole', format: 'bytes', depth, checksums: true, facts: {} } };
      if (finding || !soundsLikeSave(name)) return { finding };
      const head = await source.read(0, HEAD_BYTES);
      return head.length > 0 && !isPlainText(head) ? { finding: inUnknownFormat() } : {};
    },
  };
}

/** `siblings` are the names beside it, and `link` is given if the path is a link to the file. */
export function runFileOf(
  { disk, frameworks }: ReadCache,
  path: string,
  name: string,
  siblings: readonly string[],
  link?: Stamp,
): RunFile {
  const leftover = frameworks.leftoverOf(name, siblings);
  const claim = frameworks.formats.claimOf(leftover && !leftover.isNameless ? leftover.of : name);
  const location = claim ? '' : disk.location(path);
  const reader = claim
    ? checkpointReader(claim)
    : (frameworks.companionReader(name, siblings) ??
      sniffingReader(frameworks.auxiliaryReader(location), leftover?.of ?? name, !!frameworks.hashInName(location)));
  return { path, reader, name, leftover, link };
}

export async function scanFile(readCache: ReadCache, file: RunFile, pass: ReadPass): Promise<ScannedEntry> {
  return judgeFile(readCache, file, await readCache.read(file.path, file.reader, pass));
}

/** Judges one file of a run by its content, with its name speaking only where the content cannot. */
export function judgeFile(
  readCache: ReadCache,
  file: RunFile,
  { finding, data, stamp: content, error }: FileResult<AuxiliaryVerdict>,
): ScannedEntry {
  const { path, reader, name, leftover, link } = file;
  const stamp = link ?? content;
  const seen: ScannedEntry['seen'] = [[path, error && error.code !== ON_TAPE ? undefined : content]];
  const auxiliary =
    data ??
    (finding && 'salvaged' in finding && !mightBePickedUp(name, readCache.frameworks.formats)
      ? asSalvage(finding)
      : undefined);
  if (auxiliary)
    return { artifacts: [{ kind: 'auxiliary', name, leftover, stamp, content: link && content, ...auxiliary }], seen };

  const looksLikeOne = reader.claim !== undefined || hasCheckpointStem(leftover?.of ?? name);
  const isGone = hasCode(error, 'ENOENT');
  if (isGone && isMisspelled(name) && looksLikeOne)
    return { artifacts: [{ kind: 'checkpoint', name, leftover, finding: unreadable(MISSPELLED) }], seen };
  // `.pt` is also the extension of Portuguese text.
  const isText =
    isDamaged(finding) &&
    finding.cause === 'text' &&
    (!parseName(leftover?.of ?? name).soundsLikeSave || parseName(name).suggests === 'state');
  // Someone's private file, a socket or an archive on tape is no finding unless its name makes it one.
  if (!finding || isGone || isText || (!looksLikeOne && hasCode(error, 'EACCES', 'EPERM', 'EINVAL', 'ENXIO', ON_TAPE)))
    return { artifacts: [], seen: content ? [[path, content]] : [], vanished: isGone && !link && !isMisspelled(name) };

  const judged = doubtPreallocated(finding, leftover);
  return {
    artifacts: [{ kind: 'checkpoint', name, leftover, stamp, content: link && content, finding: judged }],
    seen,
    reread: finding.verdict === 'whole' || 'verified' in finding ? rereader(readCache, file) : undefined,
  };
}

/** A function of its own, so that the closure keeps nothing else in memory. */
function rereader(readCache: ReadCache, file: RunFile): ScannedEntry['reread'] {
  return (deep) => scanFile(readCache, file, deep);
}

/** A name that says checkpoint, on something that is not opened: opening a FIFO or a device can block or act. */
export function describeNonFile(
  frameworks: FrameworkRegistry,
  path: string,
  siblings: readonly string[],
  link?: { stamp: Stamp; target: string; isElsewhere: boolean },
): ScannedEntry {
  const name = baseName(path);
  const leftover = frameworks.leftoverOf(name, siblings);
  const isClaimed = frameworks.formats.claimOf(leftover?.of ?? name) !== undefined;
  if (link?.isElsewhere) {
    const reason = notMounted(link.target);
    const seen: ScannedEntry['seen'] = [];
    if (isClaimed)
      return {
        artifacts: [{ kind: 'checkpoint', name, leftover, stamp: link.stamp, finding: unreadable(reason) }],
        seen,
      };
    const mayHoldSaves =
      parseName(name).soundsLikeSave ||
      /^(outputs?|runs?|exp(eriment)?s?|saves?)$/i.test(name) ||
      link.target.split('/').some(hasCheckpointStem);
    return { artifacts: mayHoldSaves ? [{ kind: 'closed-folder', name, reason }] : [], seen };
  }
  if (!isClaimed) return { artifacts: [], seen: [] };
  const finding = link
    ? corrupt(`Links to ${excerpt(link.target, 200)}, which is not there.`)
    : unreadable('Not checked: it is a pipe, a socket or a device, not a file.');
  return { artifacts: [{ kind: 'checkpoint', name, leftover, stamp: link?.stamp, finding }], seen: [] };
}
