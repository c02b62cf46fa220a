import { causedBy, corrupt, type Damaged } from '../model/finding';
import { formatBytes } from '../text/wording';

/** What a clone or a download leaves under a checkpoint's name in place of the checkpoint. */
export function findImpostor(head: Buffer, size: number): Damaged | undefined {
  const text = head.toString('utf8', 0, 1024).trimStart();
  if (/^version https:\/\/(git-lfs|hawser)\.github\.com\/spec\//.test(text)) {
    const real = /^size (\d+)\s*$/m.exec(text)?.[1];
    const meant = real ? `the ${formatBytes(Number(real))} file` : 'the file';
    return causedBy(
      'lfs-pointer',
      corrupt(`A Git LFS pointer of ${formatBytes(size)}, not ${meant} it stands for. Run "git lfs pull".`),
    );
  }
  if (/^<(!doctype|html|head|body|\?xml|!--|meta|title|script|div|h1|error)\b|^<!--/i.test(text)) {
    const title = /<title>([^<]{1,80})<\/title>/i.exec(text)?.[1]?.trim();
    const page = `A web page of ${formatBytes(size)}${title ? ` ("${title}")` : ''}`;
    return causedBy(
      'web-page',
      corrupt(`${page}, not a checkpoint: the download failed. Sign in, and fetch it again.`),
    );
  }
  return undefined;
}

const OTHER_FORMATS: [name: string, offset: number, magic: string][] = [
  ['gzip', 0, '\x1f\x8b'],
  ['bzip2', 0, 'BZh'],
  ['xz', 0, '\xfd7zXZ'],
  ['Zstandard', 0, '\x28\xb5\x2f\xfd'],
  ['LZ4', 0, '\x04\x22\x4d\x18'],

  ['numpy array', 0, '\x93NUMPY'],
  ['tar', 257, 'ustar'],
];

/** The name of a real format that some loader may well read, though we cannot. */
export function findOtherFormat(head: Buffer): string | undefined {
  return OTHER_FORMATS.find(([, at, magic]) => head.toString('latin1', at, at + magic.length) === magic)?.[0];
}

export function isPlainText(head: Buffer): boolean {
  // The head may end in the middle of a character.
  return !/[^\P{Cc}\t\r\n]|\ufffd/u.test(head.toString().replace(/(?<=.{16})\ufffd$/su, ''));
}
