import type { Source } from '../../model/files/source';
import type { Storage } from '../facts/tensors';
import { END_RECORDS_BYTES, ENTRY_BYTES, SEE_ZIP64 } from '../zip/directory';
import { LOCAL_HEADER_BYTES, readLocalHeader } from '../zip/local-header';

export const DESCRIPTOR = Buffer.from('PK\x07\x08', 'latin1');
export const ALIGNMENT = 64;
const DESCRIPTOR_BYTES = 16;
const PADDING_FIELD_BYTES = 4;
const MOST_SMALL_RECORDS = 8;
/** `version` and `.data/serialization_id`, with their headers. */
export const CLOSING_RECORDS_BYTES = 300;

export interface StorageRange {
  key: string;
  headerOffset: number;
  dataOffset: number;
  /** The end of its content. */
  end: number;
}

export interface Placement {
  /** In file order. */
  places: StorageRange[];
  /** The few bytes of text, such as `byteorder`, between `data.pkl` and the first tensor. */
  notes: Map<string, string>;
  /** About how long the finished file is. */
  expectedSize: number;
}

/** Where `torch.save` puts each storage. `data.pkl` comes first and gives every length, so the rest is arithmetic. */
export async function placeStorages(
  source: Source,
  folder: string,
  pickleEnd: number,
  storages: Storage[],
): Promise<Placement> {
  const notes = new Map<string, string>();
  let next = pickleEnd + DESCRIPTOR_BYTES;
  for (let count = 0; count < MOST_SMALL_RECORDS; count++) {
    const header = await readLocalHeader(source, next);
    if (!header || header.name.startsWith(`${folder}data/`)) break;
    const content = await source.read(header.dataOffset, ALIGNMENT);
    const length = content.indexOf(DESCRIPTOR);
    if (length < 0) break;
    notes.set(header.name.slice(folder.length), content.toString('latin1', 0, length));
    next = header.dataOffset + length + DESCRIPTOR_BYTES;
  }

  const alignment = Number(/^[1-9]\d{0,4}$/.exec(notes.get('.storage_alignment') ?? '')?.[0] ?? ALIGNMENT);
  const place = (ordered: Storage[]): [StorageRange[], number] => {
    let end = next;
    const places = ordered.map(({ key, bytes = 0 }) => {
      const headerOffset = end;
      const wideFields = 2 * Number(bytes >= SEE_ZIP64) + Number(headerOffset >= SEE_ZIP64);
      const extra = PADDING_FIELD_BYTES + (wideFields && 4 + 8 * wideFields);
      const headerEnd = headerOffset + LOCAL_HEADER_BYTES + `${folder}data/${key}`.length + extra;
      const dataOffset = Math.ceil(headerEnd / alignment) * alignment;
      end = dataOffset + bytes + (bytes && DESCRIPTOR_BYTES + (wideFields && 8));
      return { key, headerOffset, dataOffset, end: dataOffset + bytes };
    });
    return [places, end];
  };
  let [places, end] = place(storages);
  if (!notes.has('.format_version')) {
    // Before that record existed, keys were sorted as text. The first record on which the two orders differ tells.
    const asText = storages.toSorted((a, b) => (a.key < b.key ? -1 : 1));
    const telling = places.find(({ key }, index) => key !== asText[index]?.key);
    const header = telling && (await readLocalHeader(source, telling.headerOffset));
    if (telling && header?.name !== `${folder}data/${telling.key}`) [places, end] = place(asText);
  }
  const directoryBytes = (places.length + notes.size + 3) * (ENTRY_BYTES + folder.length + 8);
  return { places, notes, expectedSize: end + CLOSING_RECORDS_BYTES + directoryBytes + END_RECORDS_BYTES };
}
