import { sumOf } from '../collections';
import { ALIGNMENT, NEEDS_ZIP64 } from '../formats/torch/placement';
import { LOCAL_HEADER_BYTES } from '../formats/zip/local-header';

/** New bytes, or a range of the file that is being salvaged. */
export type Segment = Buffer | { offset: number; length: number };

export interface NewRecord {
  name: string;
  content: Segment;
  crc: number;
}

const ZIP64_VERSION = 45;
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

/** Lays out a zip as PyTorch does: stored, with each record's content aligned so that it can be mapped. */
export function layOutZip(records: NewRecord[]): Segment[] {
  const [body, directory]: [Segment[], Buffer[]] = [[], []];
  let offset = 0;
  for (const { name: text, content, crc } of records) {
    const [name, size] = [Buffer.from(text), content.length];
    const narrowSize = Math.min(size, NEEDS_ZIP64);
    const wideSizes = size >= NEEDS_ZIP64 ? [size, size] : [];
    const shared = fields(
      [2, ZIP64_VERSION],
      [2, UTF8_NAMES],
      [2, 0],
      [2, 0],
      [2, DATE],
      [4, crc],
      [4, narrowSize],
      [4, narrowSize],
      [2, name.length],
    );

    const local64 = zip64Field(...wideSizes);
    const padding =
      (ALIGNMENT - ((offset + LOCAL_HEADER_BYTES + name.length + local64.length + 4) % ALIGNMENT)) % ALIGNMENT;
    const extra = Buffer.concat([local64, Buffer.from('FB'), fields([2, padding]), Buffer.alloc(padding, 'Z')]);
    const header = Buffer.concat([fields([4, 0x04034b50]), shared, fields([2, extra.length]), name, extra]);
    body.push(header, content);

    const central64 = zip64Field(...wideSizes, ...(offset >= NEEDS_ZIP64 ? [offset] : []));
    // The extra field's length; no comment, disk or attributes; the header's offset
    const rest = fields([2, central64.length], [2, 0], [2, 0], [2, 0], [4, 0], [4, Math.min(offset, NEEDS_ZIP64)]);
    directory.push(fields([4, 0x02014b50], [2, ZIP64_VERSION]), shared, rest, name, central64);
    offset += header.length + size;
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
    [4, Math.min(offset, NEEDS_ZIP64)],
    [2, 0],
  );
  return [...body, Buffer.concat([...directory, end64, locator, end])];
}
