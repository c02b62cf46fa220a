import type { Read, Reader } from '../../formats/reader';
import { baseName, childPath } from '../../model/files/paths';
import { hasCode } from '../../storage/errors';
import type { FolderListing } from '../listing';
import type { ReadPass } from '../reads/file-result';
import type { ReadCache } from '../reads/read-cache';

/** The reader for a file that can be checked only through another beside it. Nothing for any other file. */
export function readerThroughSibling(
  readCache: ReadCache,
  { path, entries }: FolderListing,
  name: string,
  { signal, urgent }: ReadPass,
): Promise<Reader> | undefined {
  const { frameworks } = readCache;
  const read = async <Data>(sibling: string, reader: Reader<Data>): Promise<Read<Data>> => {
    if (!entries.has(sibling)) return {};
    const result = await readCache.read(childPath(path, baseName(sibling)), reader, { depth: 'quick', signal, urgent });
    return hasCode(result.error, 'ENOENT') ? {} : result;
  };
  return frameworks.readerBeside(frameworks.loadedNameOf(name), read);
}
