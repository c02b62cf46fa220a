import { bufferSource, sliceSource, type Source } from '../../model/files/source';
import { overLimit } from '../../model/finding';
import { formatBytes } from '../../text/wording';
import { crc32 } from '../digest/crc';
import type { StorageReader } from '../facts/scalars';
import type { Storage } from '../facts/tensors';
import { LIMITS } from '../limits';
import { readPickle, type PickleReading } from '../pickle/read';
import { unlessZipFault } from '../zip/archive';
import { readDirectory, STORED, type ZipDirectory, type ZipRecord } from '../zip/directory';
import { readLocalHeader, type LocalHeader } from '../zip/local-header';
import { locateData, readRecord } from '../zip/records';
import { placeStorages, type Placement } from './placement';

/** A longer pickle holds arrays, which the reader steps over. Its checksum is left to the deep check. */
const PICKLE_READ_AT_ONCE = 2 ** 24;
/** Enough of a storage for any one number. */
const SCALAR_BYTES = 16;

/** Every record of a torch archive lies in one folder, which has the name of the file as it was first saved. */
export const PICKLE_RECORD = /^[^/]*\/data\.pkl$/;

/** One of an archive's pickles, as far as it can be read. */
export interface ArchivedPickle {
  reading: PickleReading;
  /** Where it lies in the file. Absent if it is compressed. */
  offset?: number;
  hasWrongChecksum?: boolean;
}

/** A `torch.save` zip, whole or not. The check, the details pane, salvage and the frameworks' readers all open it so. */
export class TorchArchive {
  /** With its closing `/`. */
  readonly folder: string;
  /** Absent if the file has lost it. Records are then found by where PyTorch's writer puts them. */
  readonly directory?: ZipDirectory;
  private readonly first?: LocalHeader;
  private readonly records: Map<string, ZipRecord>;
  private placement?: Promise<Placement>;

  constructor(
    private readonly source: Source,
    index: ZipDirectory | LocalHeader,
  ) {
    if ('records' in index) this.directory = index;
    else this.first = index;
    const firstName = this.first?.name ?? this.directory?.records[0]?.name ?? '';
    this.folder = firstName.slice(0, firstName.indexOf('/') + 1);
    this.records = new Map(this.directory?.records.map((record) => [record.name, record]));
  }

  /** By its directory if it has one, and otherwise by its first record. Nothing if it has neither. */
  static async open(source: Source): Promise<TorchArchive | undefined> {
    const directory = await readDirectory(source);
    const index = directory.outcome === 'found' ? directory : await readLocalHeader(source, 0);
    return index && new TorchArchive(source, index);
  }

  record(name: string): ZipRecord | undefined {
    return this.records.get(this.folder + name);
  }

  /** Nothing if there is no such record. Throws `ZipFault` if the zip around it is damaged. */
  async readPickle(name = 'data.pkl'): Promise<ArchivedPickle | undefined> {
    const { source, directory, first } = this;
    if (!directory) {
      if (first?.name !== this.folder + name || first.method !== STORED) return undefined;
      const content = sliceSource(source, first.dataOffset, source.size - first.dataOffset);
      return { reading: await readPickle(content), offset: first.dataOffset };
    }
    const record = this.record(name);
    if (!record) return undefined;
    const offset = record.method === STORED ? await locateData(source, record, directory.offset) : undefined;
    if (offset !== undefined && record.size > PICKLE_READ_AT_ONCE)
      return { reading: await readPickle(sliceSource(source, offset, record.size)), offset };
    if (record.size > LIMITS.inflatedBytes) {
      const finding = overLimit(`its compressed ${name}`, formatBytes(LIMITS.inflatedBytes));
      return { reading: { outcome: 'over-limit', finding } };
    }
    const bytes = await (offset === undefined
      ? readRecord(source, directory, record)
      : source.read(offset, record.size));
    const hasWrongChecksum = directory.checksums && crc32(bytes) !== record.crc;
    return { reading: await readPickle(bufferSource(bytes)), offset, hasWrongChecksum };
  }

  /** Where the writer puts each storage, given where `data.pkl` ends. It is worked out once. */
  place(pickleEnd: number, storages: Storage[]): Promise<Placement> {
    return (this.placement ??= placeStorages(this.source, this.folder, pickleEnd, storages));
  }

  /** The first bytes of a storage. */
  readonly readStorage: StorageReader = ({ key, bytes = 0 }) => this.readData(key, 0, Math.min(bytes, SCALAR_BYTES));

  /** A range of a storage's bytes. With no directory, `place` must have been called. */
  async readData(key: string, start: number, length: number): Promise<Buffer | undefined> {
    const { source, directory } = this;
    const record = this.record(`data/${key}`);
    if (directory) {
      const isNear = record && start <= LIMITS.inflatedBytes;
      return isNear
        ? (await readRecord(source, directory, record, start + length).catch(unlessZipFault))?.subarray(start)
        : undefined;
    }
    const range = (await this.placement)?.places.find((place) => place.key === key);
    const header = range && (await readLocalHeader(source, range.headerOffset));
    return header?.name === `${this.folder}data/${key}` ? source.read(header.dataOffset + start, length) : undefined;
  }
}
