import type { Source } from '../../model/files/source';
import { corrupt, torn, unreadable, type Finding } from '../../model/finding';
import type { Depth } from '../../model/report';
import { countOf, formatBytes } from '../../text/wording';
import { tornByZeros, trailingZeros } from '../binary/zeros';
import type { ArchiveFormat, ArchiveFormats, Format, Head } from '../format';
import { ZipFault } from './archive';
import { DEFLATED, END_BYTES, labelOf, readDirectory, STORED, type ZipDirectory } from './directory';
import { readLocalHeader, startsAsZip, type LocalHeader } from './local-header';
import { describeFault, verifyRecords } from './verify';

/** Fewer zeros than this may be the tail of an ordinary number. */
const SUSPICIOUS_ZEROS = 512;

/** A zip of any other kind, under a checkpoint's name. Only its directory and checksums can be checked. */
export const anyZip: Format = {
  name: 'zip',
  sniff: ({ bytes, claim }) => claim !== undefined && startsAsZip(bytes),
  check: (...args) => checkArchive(anyZip, ...args),
  archive: {
    holds: () => false,
    read: (_source, { checksums }) =>
      Promise.resolve({
        finding: {
          verdict: 'whole',
          format: 'zip',
          depth: 'quick',
          checksums,
          facts: { parts: [], mayHoldMore: true },
        },
      }),
  },
};

/** Checks a zip. Its directory decides the format; `sniffed`, from its first record, stands in where that is lost. */
export async function checkArchive(
  sniffed: Format,
  source: Source,
  head: Head,
  depth: Depth,
  formats: ArchiveFormats,
): Promise<Finding> {
  const format = sniffed.name;
  const directory = await readDirectory(source);
  switch (directory.outcome) {
    case 'absent':
      return explainNoDirectory(source, head.firstRecord, sniffed);
    case 'invalid':
      return corrupt(directory.reason, format);
    case 'over-limit':
      return directory.finding;
    case 'found':
      return checkRecords(source, directory, depth, formats).catch((error: unknown) => {
        if (error instanceof ZipFault) return corrupt(describeFault(error), format);
        throw error;
      });
  }
}

async function checkRecords(
  source: Source,
  directory: ZipDirectory,
  depth: Depth,
  formats: ArchiveFormats,
): Promise<Finding> {
  const exotic = directory.records.find(({ method }) => method !== STORED && method !== DEFLATED);
  if (exotic) {
    const header = await readLocalHeader(source, exotic.headerOffset);
    if (header?.method !== exotic.method) throw new ZipFault(`${labelOf(exotic)} has two compression methods`);
    return unreadable(`Not checked: ${labelOf(exotic)} uses zip compression method ${exotic.method}.`);
  }

  if (directory.records.length === 0) return torn('A zip with no records: the save stopped before its first.');
  const archive = (formats.archiveOf(directory.records) ?? anyZip).archive as ArchiveFormat;
  const { finding, describe = labelOf } = await archive.read(source, directory);
  if (finding.verdict !== 'whole') return finding;
  const damage = depth === 'deep' ? await verifyRecords(source, directory, describe) : undefined;
  if (damage) {
    const silent = damage.onlyChecksums && !archive.verifiesChecksums;
    const found = { ...corrupt(damage.reason, finding.format, finding.facts), cause: damage.cause };
    return silent ? { ...found, onLoad: { outcome: 'loads-damage' } } : found;
  }
  const surplus = source.size - directory.end;
  const note = surplus > 0 ? `Loaders ignore the ${countOf(surplus, 'byte')} after the end of its zip.` : undefined;
  return { ...finding, depth, note };
}

async function explainNoDirectory(
  source: Source,
  first: LocalHeader | undefined,
  { name: format, archive }: Format,
): Promise<Finding> {
  const cut = first && (await archive?.describeCut?.(source, first));
  const facts = cut?.facts ?? {};
  const zeros = await trailingZeros(source);
  // A file that was only cut may well end in zeros: fresh optimizer state is little else.
  // And fewer than an end record's worth may be empty fields of a directory that was cut.
  const zeroFilled = cut?.fullLength === false ? false : zeros >= (cut?.fullLength ? END_BYTES : SUSPICIOUS_ZEROS);
  if (zeroFilled) return tornByZeros(source, zeros, format, facts);
  return torn(cut?.reason ?? `Ends at ${formatBytes(source.size)}, before its zip directory.`, format, facts);
}
