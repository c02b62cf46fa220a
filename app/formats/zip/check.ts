import type { Depth, Format } from '../../report';
import { countOf, formatBytes } from '../../text/wording';
import { corrupt, torn, unreadable, type Finding } from '../finding';
import { checkNpz } from '../npz';
import type { Source } from '../source';
import { describeCutArchive } from '../torch/cut-archive';
import { checkTorchArchive, isTorchArchive } from '../torch/archive';
import { skimFile } from '../torch/skim';
import { describeZeroTail, trailingZeros } from '../zeros';
import { ZipFault } from './archive';
import { DEFLATED, END_BYTES, labelOf, readDirectory, STORED, type ZipDirectory, type ZipRecord } from './directory';
import { readLocalHeader, type LocalHeader } from './local-header';
import { describeFault, verifyRecords } from './verify';

/** Fewer zeros than this may be the tail of an ordinary number. */
const SUSPICIOUS_ZEROS = 512;

/** What a format found in a zip's directory, and how it names a record in a sentence. */
export interface ArchiveReading {
  finding: Finding;
  describe?: (record: ZipRecord) => string;
}

/** The format as far as the first record tells it, which is all that a torn file has. */
function formatAtHead(first: LocalHeader | undefined): Format {
  if (!first) return 'zip';
  if (/^[^/]*\/data\.pkl$/.test(first.name)) return 'torch';
  // Only PyTorch's writer pads with an FB field. TorchScript puts its tensors first.
  if (first.extra.includes('FB') && /^[^/]*\/(data\/\d+|extra\/.*)$/.test(first.name)) return 'torchscript';
  return first.name.endsWith('.npy') ? 'npz' : 'zip';
}

/** Checks a file that starts as a zip. Unless its name says checkpoint, only PyTorch's zips are ours. */
export async function checkZip(source: Source, depth: Depth, named: boolean): Promise<Finding | undefined> {
  const first = await readLocalHeader(source, 0);
  const format = formatAtHead(first);
  if (!named && format !== 'torch' && format !== 'torchscript') return undefined;

  const skimmed = format === 'torch' && depth === 'quick' ? await skimFile(source, first) : undefined;
  return skimmed ?? checkAnyZip(source, first, depth);
}

/** The general check, with no short cut. */
export async function checkAnyZip(source: Source, first: LocalHeader | undefined, depth: Depth): Promise<Finding> {
  const format = formatAtHead(first);
  const directory = await readDirectory(source);
  switch (directory.outcome) {
    case 'absent':
      return explainNoDirectory(source, first, format);
    case 'invalid':
      return corrupt(directory.reason, format);
    case 'over-limit':
      return directory.finding;
    case 'found':
      return checkRecords(source, directory, depth).catch((error: unknown) => {
        if (error instanceof ZipFault) return corrupt(describeFault(error), format);
        throw error;
      });
  }
}

async function checkRecords(source: Source, directory: ZipDirectory, depth: Depth): Promise<Finding> {
  const exotic = directory.records.find(({ method }) => method !== STORED && method !== DEFLATED);
  if (exotic) {
    const header = await readLocalHeader(source, exotic.headerOffset);
    if (header?.method !== exotic.method) throw new ZipFault(`${labelOf(exotic)} has two compression methods`);
    return unreadable(`Not checked: ${labelOf(exotic)} uses zip compression method ${exotic.method}.`);
  }

  const { finding, describe = labelOf } = await readArchive(source, directory);
  if (finding.verdict !== 'whole') return finding;
  const damage = depth === 'deep' ? await verifyRecords(source, directory, describe) : undefined;
  if (damage) {
    // Python's zipfile verifies checksums as it reads. PyTorch's reader never does.
    const silent = damage.onlyChecksums && finding.format !== 'npz';
    const found = corrupt(damage.reason, finding.format, finding.contents);
    return silent ? { ...found, onLoad: { outcome: 'loads-damage' } } : found;
  }
  const surplus = source.size - directory.end;
  const note = surplus > 0 ? `Loaders ignore the ${countOf(surplus, 'byte')} after the end of its zip.` : undefined;
  return { ...finding, depth, note };
}

async function readArchive(source: Source, directory: ZipDirectory): Promise<ArchiveReading> {
  const { records, checksums } = directory;
  if (records.length === 0) return { finding: torn('A zip with no records: the save stopped before its first.') };
  if (isTorchArchive(records)) return checkTorchArchive(source, directory);
  if (records.every(({ name }) => name.endsWith('.npy'))) return { finding: await checkNpz(source, directory) };
  return { finding: { verdict: 'whole', format: 'zip', depth: 'quick', checksums, contents: { state: 'unclear' } } };
}

async function explainNoDirectory(source: Source, first: LocalHeader | undefined, format: Format): Promise<Finding> {
  const cut = first && format === 'torch' ? await describeCutArchive(source, first) : undefined;
  const contents = cut?.contents ?? (format === 'torchscript' ? { state: 'weights' } : {});
  const zeros = await trailingZeros(source);
  // A file that was only cut may well end in zeros: fresh optimizer state is little else.
  // And fewer than an end record's worth may be empty fields of a directory that was cut.
  const zeroFilled = cut?.fullLength === false ? false : zeros >= (cut?.fullLength ? END_BYTES : SUSPICIOUS_ZEROS);
  if (zeroFilled) return torn(describeZeroTail(source, zeros), format, contents);
  return torn(cut?.reason ?? `Ends at ${formatBytes(source.size)}, before its zip directory.`, format, contents);
}
