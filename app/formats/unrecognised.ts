import type { Source } from '../model/files/source';
import { causedBy, corrupt, inUnknownFormat, torn, unreadable, type Finding } from '../model/finding';
import { excerpt, formatBytes } from '../text/wording';
import { allZeros, isAllZeros, tornByZeros, trailingZeros, zerosReach } from './binary/zeros';
import type { Format, Head, NameClaim } from './format';
import { findImpostor, findOtherFormat, isPlainText } from './impostors';
import { readDirectory } from './zip/directory';
import { LOCAL_SIGNATURE } from './zip/local-header';

/** A file may be zeros but for a length at its start, which some writers put down first. */
const LENGTH_FIELD_BYTES = 8;

/** Judges a file that starts as none of our formats. Only its name, which `claimed` the format, can make it a finding. */
export async function checkUnrecognised(
  source: Source,
  { bytes: head, claim }: Head,
  claimed: Format | undefined,
): Promise<Finding | undefined> {
  if (!claim) return undefined;
  if (source.size === 0) return torn('Empty: 0 bytes were written.');
  if (LOCAL_SIGNATURE.subarray(0, head.length).equals(head) || head.length < (claimed?.shortestBytes ?? 0))
    return torn(`Ends after ${formatBytes(source.size)}, inside its first header.`);
  const impostor = findImpostor(head, source.size);
  if (impostor) return impostor;
  return claim.sharedWith === 'text' && isPlainText(head) ? undefined : explainUnknown(source, head, claim);
}

async function explainUnknown(source: Source, head: Buffer, { sharedWith }: NameClaim): Promise<Finding | undefined> {
  const size = formatBytes(source.size);
  const other = findOtherFormat(head);
  if (!other) {
    const zeros = await trailingZeros(source);
    if (zeros === source.size) return allZeros(source.size);
    const bare = isAllZeros(head.subarray(LENGTH_FIELD_BYTES));
    if (bare && zeros > 0 && zerosReach(source, zeros, LENGTH_FIELD_BYTES)) return tornByZeros(source, zeros);
    if ((await readDirectory(source)).outcome === 'found') {
      return corrupt(`Its ${size} end as a zip does, but the first bytes have been overwritten.`);
    }
  }
  if (sharedWith === 'anything') return isPlainText(head) ? undefined : inUnknownFormat();
  if (other) return unreadable(`Not checked: it is a ${other} file, which this tool does not read.`);
  if (isPlainText(head))
    return causedBy(
      'text',
      corrupt(`Holds ${size} of text, not a checkpoint: "${excerpt(head.toString().trim(), 60)}".`),
    );
  if (sharedWith === 'framework' && !isAllZeros(head)) {
    return unreadable(`Not checked: its ${size} are in no format that this tool reads.`);
  }
  return corrupt(`Its ${size} start with bytes that begin no checkpoint (${head.toString('hex', 0, 8)}).`);
}
