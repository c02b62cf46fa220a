import type { Source } from '../../model/source';
import { countOf, formatBytes, formatNumber } from '../../text/wording';
import type { CutArchive } from '../format';
import { describeContents, describePartial } from '../training/contents';
import { nameOfStorage, storagesOf } from '../training/tensors';
import { STORED } from '../zip/directory';
import type { LocalHeader } from '../zip/local-header';
import { TorchArchive } from './open';
import { findPattern } from './patterns';
import { CLOSING_RECORDS_BYTES } from './placement';

/** What the first read of a file has brought in anyway. */
const HEAD_BYTES = 2 ** 16;

/** Says where a `torch.save` zip stops. */
export async function describeCutArchive(source: Source, first: LocalHeader): Promise<CutArchive> {
  if (first.method !== STORED) return { contents: {} };
  const size = formatBytes(source.size);
  const head = await source.read(first.dataOffset, HEAD_BYTES - first.dataOffset);
  const pattern = findPattern(head);
  const archive = new TorchArchive(source, first);
  const pickle = pattern?.pickle ?? (await archive.readPickle())?.reading;
  if (!pickle || pickle.outcome === 'over-limit') return { contents: {} };
  if (pickle.outcome !== 'whole') {
    const reason = pickle.outcome === 'cut' ? `Ends at ${size}, inside data.pkl, before any tensor.` : undefined;
    return { contents: await describePartial(pickle.value), reason };
  }

  const storages = pattern?.storages ?? [...storagesOf(pickle.references).values()];
  const { places, expectedSize } = await archive.place(first.dataOffset + pickle.end, storages);
  const { readStorage } = archive;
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
