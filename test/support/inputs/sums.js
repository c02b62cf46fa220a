import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

/** The files, with a SHA256SUMS that names them all. */
export const withSums = (files) => ({
  ...files,
  SHA256SUMS: Object.entries(files)
    .map(([name, bytes]) => `${sha256(bytes)}  ${name}\n`)
    .join(''),
});

/** Changes four bytes near the end, which in a safetensors file are a tensor's. */
export function withFourBytesChanged(bytes) {
  const copy = Buffer.from(bytes);
  for (let at = copy.length - 8; at < copy.length - 4; at++) copy[at] ^= 1;
  return copy;
}

/** Changes a file in place and keeps its time, as a failing disk does. */
export function rot(root, name, change = withFourBytesChanged) {
  const file = path.join(root, name);
  const { atimeMs, mtimeMs } = fs.statSync(file);
  fs.writeFileSync(file, change(fs.readFileSync(file)));
  fs.utimesSync(file, atimeMs / 1000, mtimeMs / 1000);
}
