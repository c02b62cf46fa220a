import { corrupt, torn, type Damaged } from '../model/finding';
import { countOf, formatBytes } from '../text/wording';
import { allZeros, isAllZeros } from './binary/zeros';

export const LONGEST_POINTER = 4096;

export interface PointerText {
  text: string;
  /** Why a job would misread text that we can still make out. */
  flaw?: string;
}

/** Decodes a pointer file as a job's `open().read().strip()` would, noting what editors add and Python keeps. */
export function decodePointer(bytes: Buffer): PointerText | Damaged {
  if (bytes.length === 0) return torn('Empty: 0 bytes were written, so it names no checkpoint.');
  if (isAllZeros(bytes)) return allZeros(bytes.length);
  if (bytes.length > LONGEST_POINTER) return corrupt(`Over ${formatBytes(LONGEST_POINTER)} long, so it is no name.`);

  const { text, flaw } = decodeMarked(bytes);
  if (text.endsWith('\0')) return torn(`Its ${formatBytes(bytes.length)} end in zeros: the write stopped early.`);
  if (text.trim() === '') return torn(`Its ${formatBytes(bytes.length)} are white space, so it names no checkpoint.`);
  const lines = text.trim().split(/\s*[\r\n]\s*/);
  if (lines.length > 1) return corrupt(`Holds ${countOf(lines.length, 'line')} where a job expects one name.`);
  if (text.includes('\0')) return corrupt(`Its ${formatBytes(bytes.length)} are not text.`);
  return { text, flaw };
}

/** The text of a small file that a person may have saved with a byte order mark. */
export function decodeMarked(bytes: Buffer): PointerText {
  const mark = bytes.toString('hex', 0, 3);
  if (mark === 'efbbbf') {
    return {
      text: bytes.toString('utf8', 3),
      flaw: 'starts with a byte order mark, which Python keeps as part of the name',
    };
  }
  const encoding = mark.startsWith('fffe') ? 'utf-16le' : mark.startsWith('feff') ? 'utf-16be' : undefined;
  if (!encoding) return { text: bytes.toString() };
  return {
    text: new TextDecoder(encoding).decode(bytes),
    flaw: 'is saved as UTF-16, which Python does not read as a name',
  };
}
