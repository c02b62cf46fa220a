import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url));
export const FIXTURES = path.join(PROJECT, 'test/fixtures/files');
export const CLI = path.join(PROJECT, 'dist/cli.js');

export const fixture = (name) => fs.readFileSync(path.join(FIXTURES, name));
export const step = (number) => fixture(`step_${number}.pt`);
export const cut = (bytes, share = 0.6) => bytes.subarray(0, Math.floor(bytes.length * share));

/** Changes one bit inside the data of a zip's record, which only a checksum can show. */
export function flip(bytes, record = 'data/0') {
  const copy = Buffer.from(bytes);
  const header = copy.lastIndexOf('PK\x03\x04', copy.indexOf(`/${record}FB`), 'latin1');
  copy[header + 30 + copy.readUInt16LE(header + 26) + copy.readUInt16LE(header + 28)] ^= 1;
  return copy;
}

/** Every file of a fixture folder, in the form that `folder` takes. */
export function filesOf(name, under = '.') {
  const root = path.resolve(FIXTURES, name);
  const files = fs.readdirSync(root, { recursive: true }).filter((one) => fs.statSync(path.join(root, one)).isFile());
  return Object.fromEntries(files.map((one) => [path.join(under, one), fs.readFileSync(path.join(root, one))]));
}
