import { isUtf8 } from 'node:buffer';
import { posix } from 'node:path';
import { LIMITS } from '../formats/limits';
import { SUMS_FILE } from '../model/results/sums';
import type { Disk } from '../storage/disk';
import { StorageError, unlessAbsent } from '../storage/errors';
import { formatBytes } from '../text/wording';

/** Reads and spells the lines of a `SHA256SUMS`, in the forms that `sha256sum` writes. */

const PLAIN_LINE = /^\s*(?<escaped>\\)?(?<hex>[\da-f]{64})[ \t][ *]?(?<name>.+)$/is;
/** `sha256sum --tag`, and the default on BSD. */
const TAGGED_LINE = /^\s*(?<escaped>\\)?SHA256 ?\((?<name>.+)\) ?= (?<hex>[\da-f]{64})$/is;
const UNESCAPED: Record<string, string> = { n: '\n', r: '\r' };

export interface Sum {
  hex: string;
  name: string;
}

export interface SumsLine {
  /** As it stands, without its line feed. */
  text: string;
  /** Absent for a comment, a blank line or a damaged one. */
  sum?: Sum;
}

export interface SumsFile {
  /** The folder that holds it, where its names start. */
  folder: string;
  path: string;
  modified: number;
  lines: SumsLine[];
  /** Whether writing its lines out again would keep every name. */
  isRewritable: boolean;
}

export function parseLine(text: string): SumsLine {
  const bare = text.replace(/\r$/, '');
  const { escaped, hex, name } = (PLAIN_LINE.exec(bare) ?? TAGGED_LINE.exec(bare))?.groups ?? {};
  if (hex === undefined || name === undefined || name.includes('\0')) return { text };
  const plain = escaped ? name.replace(/\\(.)/g, (_, letter: string) => UNESCAPED[letter] ?? letter) : name;
  return { text, sum: { hex: hex.toLowerCase(), name: plain } };
}

export function lineOf(sum: Sum): SumsLine {
  const escaped = sum.name.replaceAll('\\', '\\\\').replaceAll('\n', '\\n').replaceAll('\r', '\\r');
  // `sha256sum -c` would take a bare dash for standard input.
  return { text: `${escaped === sum.name ? '' : '\\'}${sum.hex}  ${escaped === '-' ? './-' : escaped}`, sum };
}

export const isDamagedLine = ({ text, sum }: SumsLine): boolean => !sum && !/^\s*(#|$)/.test(text);

export const textOf = (lines: SumsLine[]): string => lines.map(({ text }) => `${text}\n`).join('');

/** Where a name in a folder's sums leads, as a path from the root. It may lie outside the root. */
export function pathOfSum(disk: Disk, folder: string, { name }: Sum): string {
  return posix.relative(disk.location('.'), posix.isAbsolute(name) ? name : disk.location(`${folder}/${name}`)) || '.';
}

/** A folder, and each one above it as far as a trash may lie: two levels above the root. */
export function foldersFrom(disk: Disk, folder: string): string[] {
  const folders = [folder];
  for (let last = folder; last !== '../..' && disk.absolute(last) !== disk.absolute(`${last}/..`);)
    folders.push((last = posix.join(last, '..')));
  return folders;
}

/** Nothing if the folder has none. */
export async function readSums(disk: Disk, folder: string): Promise<SumsFile | undefined> {
  const path = posix.join(folder, SUMS_FILE);
  return disk
    .withFile(path, {}, async (source, { modified }) => {
      if (source.size > LIMITS.jsonBytes)
        throw new StorageError('EFBIG', `it is longer than ${formatBytes(LIMITS.jsonBytes)}`);
      const bytes = await source.read(0, source.size);
      const texts = new TextDecoder().decode(bytes).split('\n');
      if (texts.at(-1) === '') texts.pop();
      return { folder, path, modified, lines: texts.map(parseLine), isRewritable: isUtf8(bytes) };
    })
    .catch(unlessAbsent);
}
