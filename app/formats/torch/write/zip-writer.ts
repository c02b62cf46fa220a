import { sumOf } from '../../../model/collections';
import { crc32 } from '../../digest/crc';
import type { Segment, Streamed } from '../../format';
import { SEE_ZIP64, STORED } from '../../zip/directory';
import { LOCAL_HEADER_BYTES } from '../../zip/local-header';
import { ALIGNMENT, DESCRIPTOR } from '../placement';

/** A stream's CRC may be left to be computed as it is written. */
export type NewRecord = { name: string } & ({ content: Segment; crc: number } | { content: Streamed; crc?: number });

const ZIP64_VERSION = 45;
const HAS_DESCRIPTOR = 0x0008;
const UTF8_NAMES = 0x0800;
/** 1 January 1980, the earliest there is. */
const DATE = 0x21;

/** Little-endian numbers, each with its width in bytes. */
function fields(...values: [width: 2 | 4 | 8, value: number][]): Buffer {
  const bytes = Buffer.alloc(sumOf(values, ([width]) => width));
  let at = 0;
  for (const [width, value] of values)
    at = width === 8 ? bytes.writeBigUInt64LE(BigInt(value), at) : bytes.writeUIntLE(value, at, width);
  return bytes;
}

const zip64Field = (...values: number[]): Buffer =>
  values.length === 0
    ? Buffer.alloc(0)
    : fields([2, 1], [2, 8 * values.length], ...values.map((value): [8, number] => [8, value]));

/** Writes the stream's CRC, once that is known, to the places that follow it in the file. */
function summed({ length, chunks }: Streamed, places: Buffer[]): Streamed {
  return {
    length,
    async *chunks() {
      let crc = 0;
      for await (const chunk of chunks()) {
        crc = crc32(chunk, crc);
        yield chunk;
      }
      for (const place of places) if (place.length > 0) place.writeUInt32LE(crc);
    },
  };
}

/** Lays out a zip as PyTorch does: stored, aligned so that it can be mapped, and with descriptors, so that a cut copy can be salvaged again. */
export function layOutZip(records: NewRecord[]): Segment[] {
  const [body, directory]: [Segment[], Buffer[]] = [[], []];
  let offset = 0;
  for (const { name: text, content, crc: known } of records) {
    const crc = known ?? 0;
    const [name, size] = [Buffer.from(text), content.length];
    const narrowSize = Math.min(size, SEE_ZIP64);
    const wideSizes = size >= SEE_ZIP64 ? [size, size] : [];
    const wide = zip64Field(...wideSizes, ...(offset >= SEE_ZIP64 ? [offset] : []));
    // The version, flags, method, time and date
    const common = fields(
      [2, ZIP64_VERSION],
      [2, UTF8_NAMES | (size && HAS_DESCRIPTOR)],
      [2, STORED],
      [2, 0],
      [2, DATE],
    );

    const padding =
      (ALIGNMENT - ((offset + LOCAL_HEADER_BYTES + name.length + wide.length + 4) % ALIGNMENT)) % ALIGNMENT;
    const extra = Buffer.concat([wide, Buffer.from('FB'), fields([2, padding]), Buffer.alloc(padding, 'Z')]);
    const header = Buffer.concat([
      fields([4, 0x04034b50]),
      common,
      Buffer.alloc(12),
      fields([2, name.length], [2, extra.length]),
      name,
      extra,
    ]);
    const width = wide.length > 0 ? 8 : 4;
    const descriptor =
      size === 0 ? Buffer.alloc(0) : Buffer.concat([DESCRIPTOR, fields([4, crc], [width, size], [width, size])]);

    const lengths = fields([4, crc], [4, narrowSize], [4, narrowSize], [2, name.length], [2, wide.length]);
    body.push(
      header,
      known === undefined ? summed(content as Streamed, [descriptor.subarray(4), lengths]) : content,
      descriptor,
    );
    // No comment, disk or attributes; the header's offset
    const rest = fields([2, 0], [2, 0], [2, 0], [4, 0], [4, Math.min(offset, SEE_ZIP64)]);
    directory.push(fields([4, 0x02014b50], [2, ZIP64_VERSION]), common, lengths, rest, name, wide);
    offset += header.length + size + descriptor.length;
  }

  const [count, length] = [records.length, sumOf(directory, (bytes) => bytes.length)];
  const end64 = fields(
    [4, 0x06064b50],
    [8, 44],
    [2, ZIP64_VERSION],
    [2, ZIP64_VERSION],
    [8, 0],
    [8, count],
    [8, count],
    [8, length],
    [8, offset],
  );
  const locator = fields([4, 0x07064b50], [4, 0], [8, offset + length], [4, 1]);
  const few = Math.min(count, 0xffff);
  const end = fields(
    [4, 0x06054b50],
    [4, 0],
    [2, few],
    [2, few],
    [4, length],
    [4, Math.min(offset, SEE_ZIP64)],
    [2, 0],
  );
  return [...body, ...directory, end64, locator, end];
}

/** A `torch.save` zip of a pickle, its storages, and any records of our own. */
export function layOutTorchArchive(
  pickle: Buffer,
  storages: NewRecord[],
  notes: Record<string, string> = {},
): Segment[] {
  const whole = (name: string, content: Buffer): NewRecord => ({ name, content, crc: crc32(content) });
  const { byteorder = 'little', ...others } = notes;
  const records = [
    whole('data.pkl', pickle),
    whole('byteorder', Buffer.from(byteorder)),
    ...storages.map((storage) => ({ ...storage, name: `data/${storage.name}` })),
    ...Object.entries({ ...others, version: '3\n' }).map(([name, text]) => whole(name, Buffer.from(text))),
  ];
  return layOutZip(records.map((record) => ({ ...record, name: `archive/${record.name}` })));
}
