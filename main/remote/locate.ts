import fs from 'node:fs/promises';
import { parseAddress, type Address } from '../../app/model/protocol/address';

/** What a path that the user has given stands for. A local name with a colon in it goes before a host. */
export async function locate(text: string): Promise<Address> {
  const address = parseAddress(text);
  if (address.host === undefined) return address;
  if (process.platform === 'win32') return address.host.length === 1 ? { path: text } : address;
  const isAbsent = await fs.lstat(text.split('/', 1)[0] ?? text).then(
    () => false,
    ({ code }: NodeJS.ErrnoException) => code === 'ENOENT' || code === 'ENAMETOOLONG',
  );
  return isAbsent ? address : { path: text };
}
