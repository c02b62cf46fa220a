import { countOf, formatBytes, formatNumber } from '../../text/wording';
import type { Contents } from '../finding';
import { readPickle } from '../pickle/read';
import type { Source } from '../source';
import { describeContents, describePartial } from '../training/contents';
import { nameOfStorage, storagesOf, type Storage } from '../training/tensors';
import { STORED } from '../zip/directory';
import { LOCAL_HEADER_BYTES, readLocalHeader, type LocalHeader } from '../zip/local-header';

const ALIGNMENT = 64;
const DESCRIPTOR = Buffer.from('PK\x07\x08', 'latin1');
const DESCRIPTOR_BYTES = 16;
const PADDING_FIELD_BYTES = 4;
const DIRECTORY_ENTRY_BYTES = 46;
const END_RECORDS_BYTES = 98;
const MOST_SMALL_RECORDS = 8;
/** `version` and `.data/serialization_id`, with their headers. */
const CLOSING_RECORDS_BYTES = 300;

export interface CutArchive {
  contents: Contents;
  reason?: string;
  /** Whether the file is as long as the finished save would be, where that is known. */
  fullLength?: boolean;
}

/** Says where a `torch.save` zip stops. `data.pkl` comes first and gives every length, so the rest is arithmetic. */
export async function describeCutArchive(source: Source, first: LocalHeader): Promise<CutArchive> {
  if (first.method !== STORED) return { contents: {} };
  const size = formatBytes(source.size);
  const pickle = await readPickle(source, first.dataOffset);
  if (pickle.outcome === 'over-limit') return { contents: {} };
  if (pickle.outcome !== 'whole') {
    const reason = pickle.outcome === 'cut' ? `Ends at ${size}, inside data.pkl, before any tensor.` : undefined;
    return { contents: await describePartial(pickle.value), reason };
  }

  const folder = first.name.slice(0, -'data.pkl'.length);
  const small = await skipSmallRecords(source, pickle.end + DESCRIPTOR_BYTES, folder);
  const storages = [...storagesOf(pickle.references).values()];
  // Before `.format_version` existed, tensors were written with their keys sorted as text.
  if (!small.names.includes('.format_version')) storages.sort((a, b) => (a.key < b.key ? -1 : 1));
  const places = placeStorages(storages, small.end, folder);

  const byKey = new Map(places.map((place) => [place.key, place]));
  const contents = await describeContents(pickle.value, async ({ key, bytes = 0 }) => {
    const header = await readLocalHeader(source, byKey.get(key)?.headerOffset ?? source.size);
    return header?.name === `${folder}data/${key}` ? source.read(header.dataOffset, bytes) : undefined;
  });

  const directoryBytes = (storages.length + small.names.length + 3) * (DIRECTORY_ENTRY_BYTES + folder.length + 8);
  const expected = (places.at(-1)?.end ?? small.end) + CLOSING_RECORDS_BYTES + directoryBytes + END_RECORDS_BYTES;
  const index = places.findIndex(({ end }) => end > source.size);
  const place = places[index];
  if (!place) {
    const reason = `Ends at ${size}, after all ${countOf(storages.length, 'tensor')} but before the end of its zip directory.`;
    return { contents, reason, fullLength: source.size >= expected - 2 * CLOSING_RECORDS_BYTES };
  }
  const name = nameOfStorage(pickle.value, place.key);
  const tensor = `tensor ${formatNumber(index + 1)} of ${formatNumber(places.length)}${name ? ` (${name})` : ''}`;
  return {
    contents,
    reason: `Ends at ${size} of about ${formatBytes(expected)}, inside ${tensor}.`,
    fullLength: false,
  };
}

/** Steps over the few bytes of text, such as `byteorder`, between `data.pkl` and the first tensor. */
async function skipSmallRecords(
  source: Source,
  start: number,
  folder: string,
): Promise<{ names: string[]; end: number }> {
  const names: string[] = [];
  let end = start;
  while (names.length < MOST_SMALL_RECORDS) {
    const header = await readLocalHeader(source, end);
    if (!header || header.name.startsWith(`${folder}data/`)) break;
    const length = (await source.read(header.dataOffset, ALIGNMENT)).indexOf(DESCRIPTOR);
    if (length < 0) break;
    names.push(header.name.slice(folder.length));
    end = header.dataOffset + length + DESCRIPTOR_BYTES;
  }
  return { names, end };
}

interface Place {
  key: string;
  headerOffset: number;
  /** The end of its content. */
  end: number;
}

function placeStorages(storages: Storage[], start: number, folder: string): Place[] {
  let headerOffset = start;
  return storages.map(({ key, bytes = 0 }) => {
    const headerEnd = headerOffset + LOCAL_HEADER_BYTES + `${folder}data/${key}`.length + PADDING_FIELD_BYTES;
    const place = { key, headerOffset, end: Math.ceil(headerEnd / ALIGNMENT) * ALIGNMENT + bytes };
    headerOffset = place.end + (bytes > 0 ? DESCRIPTOR_BYTES : 0);
    return place;
  });
}
