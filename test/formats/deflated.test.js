import { crc32, deflateRawSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readDirectory } from '../../app/formats/zip/directory';
import { readRecord } from '../../app/formats/zip/records';
import { bufferSource } from '../../app/model/files/source';
import { scanned } from '../support/engine.js';
import { step } from '../support/fixtures.js';
import { folder } from '../support/folders.js';

const halves = (...values) => Buffer.from(Uint16Array.from(values).buffer);
const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);

/** As `zip -r` would pack the unpacked file. The record named `damaged` gets a wrong checksum. */
async function deflated(bytes, damaged) {
  const source = bufferSource(bytes);
  const directory = await readDirectory(source);
  const [records, entries] = [[], []];
  for (const record of directory.records) {
    const [name, content] = [Buffer.from(record.name), await readRecord(source, directory, record)];
    const packed = deflateRawSync(content);
    const crc = crc32(content) + Number(record.name.endsWith(damaged));
    const common = [halves(20, 0, 8, 0, 0x21), words(crc, packed.length, content.length), halves(name.length, 0)];
    entries.push(
      words(0x02014b50),
      halves(20),
      ...common,
      halves(0, 0, 0),
      words(0, Buffer.concat(records).length),
      name,
    );
    records.push(words(0x04034b50), ...common, name, packed);
  }
  const [body, listing, count] = [Buffer.concat(records), Buffer.concat(entries), directory.records.length];
  return Buffer.concat([
    body,
    listing,
    words(0x06054b50),
    halves(0, 0, count, count),
    words(listing.length, body.length),
    halves(0),
  ]);
}

test('a torch archive that has been zipped again shows the same contents, and its bad tensor', async () => {
  const files = {
    'plain.pt': step(100),
    'packed.pt': await deflated(step(100)),
    'bad.pt': await deflated(step(100), '/data/1'),
  };
  const session = await scanned(folder(files), { values: true });
  const inspect = async (item) => ({ ...(await session.inspect({ item, verify: true })), regions: undefined });
  const plain = await inspect('plain.pt');
  expect(plain.tensors).toHaveLength(16);
  expect(await inspect('packed.pt')).toEqual(plain);
  expect((await inspect('bad.pt')).tensors.filter(({ state }) => state !== 'whole')).toMatchObject([
    { name: plain.tensors[1].name },
  ]);
  // Its values were not searched, so it must not claim to hold no NaN.
  const packed = (await session.report()).items.find(({ path }) => path === 'packed.pt');
  expect([packed.status, packed.nanTensors]).toEqual(['healthy', undefined]);
});
