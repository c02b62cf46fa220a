import type { Source } from '../../model/files/source';
import { countOf, formatBytes, formatNumber } from '../../text/wording';
import { describePickle, describePartial } from '../facts/pickle-facts';
import { nameOfStorage, storagesOf } from '../facts/tensors';
import type { CutArchive } from '../format';
import { STORED } from '../zip/directory';
import type { LocalHeader } from '../zip/local-header';
import { TorchArchive } from './open';
import { findPattern, type KnownPickle } from './patterns';
import { CLOSING_RECORDS_BYTES } from './placement';

/** What the first read of a file has brought in anyway. */
const HEAD_BYTES = 2 ** 16;

/** The archive's pickle, or all that can be said if that is not whole. */
async function readAfresh(archive: TorchArchive, size: string): Promise<KnownPickle | CutArchive> {
  const pickle = (await archive.readPickle())?.reading;
  if (!pickle || pickle.outcome === 'over-limit') return { facts: {} };
  const { value } = pickle;
  if (pickle.outcome !== 'whole') {
    const reason = pickle.outcome === 'cut' ? `Ends at ${size}, inside data.pkl, before any tensor.` : undefined;
    return { facts: await describePartial(value), reason };
  }
  const storages = [...storagesOf(pickle.references).values()];
  return { value, end: pickle.end, storages, facts: (readStorage) => describePickle(value, readStorage) };
}

/** Says where a `torch.save` zip stops. */
export async function describeCutArchive(source: Source, first: LocalHeader): Promise<CutArchive> {
  if (first.method !== STORED) return { facts: {} };
  const size = formatBytes(source.size);
  const head = await source.read(first.dataOffset, HEAD_BYTES - first.dataOffset);
  const archive = new TorchArchive(source, first);
  const pickle = findPattern(head)?.asRead() ?? (await readAfresh(archive, size));
  if (!('storages' in pickle)) return pickle;

  const { storages } = pickle;
  const { places, expectedSize } = await archive.place(first.dataOffset + pickle.end, storages);
  const facts = await pickle.facts(archive.readStorage);

  const index = places.findIndex(({ end }) => end > source.size);
  const place = places[index];
  if (!place) {
    const reason = `Ends at ${size}, after all ${countOf(storages.length, 'tensor')} but before the end of its zip directory.`;
    return { facts, reason, fullLength: source.size >= expectedSize - 2 * CLOSING_RECORDS_BYTES };
  }
  const name = nameOfStorage(pickle.value, place.key);
  const tensor = `tensor ${formatNumber(index + 1)} of ${formatNumber(places.length)}${name ? ` (${name})` : ''}`;
  return {
    facts,
    reason: `Ends at ${size} of about ${formatBytes(expectedSize)}, inside ${tensor}.`,
    fullLength: false,
  };
}
