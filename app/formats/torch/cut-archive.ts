import { countOf, formatBytes, formatNumber } from '../../text/wording';
import type { Contents } from '../finding';
import { readPickle } from '../pickle/read';
import type { Source } from '../source';
import { describeContents, describePartial } from '../training/contents';
import type { StorageReader } from '../training/scalars';
import { nameOfStorage, storagesOf } from '../training/tensors';
import { STORED } from '../zip/directory';
import { readLocalHeader, type LocalHeader } from '../zip/local-header';
import { findPattern } from './patterns';
import { CLOSING_RECORDS_BYTES, placeStorages } from './placement';

/** What the first read of a file has brought in anyway. */
const HEAD_BYTES = 2 ** 16;

export interface CutArchive {
  contents: Contents;
  reason?: string;
  /** Whether the file is as long as the finished save would be, where that is known. */
  fullLength?: boolean;
}

/** Says where a `torch.save` zip stops. */
export async function describeCutArchive(source: Source, first: LocalHeader): Promise<CutArchive> {
  if (first.method !== STORED) return { contents: {} };
  const size = formatBytes(source.size);
  const head = await source.read(first.dataOffset, HEAD_BYTES - first.dataOffset);
  const pattern = findPattern(head);
  const pickle = pattern
    ? { ...pattern.pickle, end: first.dataOffset + pattern.pickle.end }
    : await readPickle(source, first.dataOffset);
  if (pickle.outcome === 'over-limit') return { contents: {} };
  if (pickle.outcome !== 'whole') {
    const reason = pickle.outcome === 'cut' ? `Ends at ${size}, inside data.pkl, before any tensor.` : undefined;
    return { contents: await describePartial(pickle.value), reason };
  }

  const folder = first.name.slice(0, -'data.pkl'.length);
  const storages = pattern?.storages ?? [...storagesOf(pickle.references).values()];
  const { places, expectedSize } = await placeStorages(source, folder, pickle.end, storages);
  const readStorage: StorageReader = async ({ key, bytes = 0 }) => {
    const header = await readLocalHeader(
      source,
      places.find((place) => place.key === key)?.headerOffset ?? source.size,
    );
    return header?.name === `${folder}data/${key}` ? source.read(header.dataOffset, bytes) : undefined;
  };
  const contents = await (pattern?.contentsOf(head, readStorage) ?? describeContents(pickle.value, readStorage));

  const index = places.findIndex(({ end }) => end > source.size);
  const place = places[index];
  if (!place) {
    const reason = `Ends at ${size}, after all ${countOf(storages.length, 'tensor')} but before the end of its zip directory.`;
    return { contents, reason, fullLength: source.size >= expectedSize - 2 * CLOSING_RECORDS_BYTES };
  }
  const name = nameOfStorage(pickle.value, place.key);
  const tensor = `tensor ${formatNumber(index + 1)} of ${formatNumber(places.length)}${name ? ` (${name})` : ''}`;
  return {
    contents,
    reason: `Ends at ${size} of about ${formatBytes(expectedSize)}, inside ${tensor}.`,
    fullLength: false,
  };
}
