import type { Facts, Sample } from '../model/facts';
import type { Source } from '../model/files/source';
import type { Damaged, Finding } from '../model/finding';
import type { Depth, FormatName } from '../model/report';
import type { Conditions } from './tensors/condition';
import type { Block, TensorMap } from './tensors/tensor-map';
import type { ZipDirectory, ZipRecord } from './zip/directory';
import type { LocalHeader } from './zip/local-header';

/** Everything that is known of one file format. To add a format, write one of these and list it in `index.ts`. */
export interface Format {
  /** As the report gives it. */
  name: FormatName;
  /** The file names that claim to be of this format. A name counts only where the content cannot speak. */
  names?: NameRule[];
  /** How to know and check a file by itself. Absent for a format that only a framework's layout can read. */
  sniff?(head: Head): boolean;
  /** For a file that is named for this format, and starts as no format does: whether its mark lies further in. */
  sniffFurther?(source: Source): Promise<boolean>;
  /** Nothing if the file turns out to be no checkpoint. */
  check?(source: Source, head: Head, depth: Depth, formats: ArchiveFormats): Promise<Finding | undefined>;
  /** A file shorter than this cannot be sniffed, and under one of this format's names it is torn. */
  shortestBytes?: number;
  /** For a format that is a zip. */
  archive?: ArchiveFormat;
  /** What the usual loader says of this damage, if that is known. */
  loaderError?(damage: Damaged, source: Source, head: Head): Promise<string | undefined> | string | undefined;
  /** Where a file's tensors lie, for the details pane, the NaN search and salvage. Nothing if too little is left. */
  contents?(source: Source): Promise<TensorMap | undefined>;
  /** Takes a sample of a whole file's weights. By default, that is done through `contents`. */
  sample?(source: Source): Promise<Sample | undefined>;
  /** Its tensors can be searched for NaN, through `contents` or by the layout's own reader. */
  values?: boolean;
  /** Lays out a new file from what is whole in a damaged one. Nothing if that cannot be done. */
  salvage?(remains: Remains): Promise<Segment[] | undefined> | Segment[];
}

export interface NameRule {
  pattern: RegExp;
  claim: NameClaim;
}

/** What a file's name says of it. It is plain data, so that it can be sent to a worker. */
export interface NameClaim {
  /** Unique among the claims. Remembered verdicts are kept under it. */
  key: string;
  format: FormatName;
  /**
   * What else has such names. `text` files are passed over, and an unknown `framework`'s are unreadable. If `anything`
   * may, the stem must sound like a checkpoint's too, and a file in an unknown format is passed over.
   */
  sharedWith?: 'text' | 'framework' | 'anything';
  /** The job's loader goes by content, so a bare pickle will do as well as any format that has this set. */
  acceptsPickle?: boolean;
}

/** The start of a file, read once for every format's `sniff`. */
export interface Head {
  bytes: Buffer;
  /** Without a claim, only content that is unmistakably a checkpoint's counts. */
  claim: NameClaim | undefined;
  /** If the file starts as a zip. */
  firstRecord: LocalHeader | undefined;
}

/** A format inside a zip. The zip's directory and checksums are checked for it. */
export interface ArchiveFormat {
  holds(records: ZipRecord[]): boolean;
  read(source: Source, directory: ZipDirectory): Promise<ArchiveReading>;
  /** What can be said of a file that has lost its directory. */
  describeCut?(source: Source, first: LocalHeader): Promise<CutArchive> | CutArchive;
  /** Its loader stops at a wrong checksum. Otherwise it silently loads the damage. */
  verifiesChecksums?: boolean;
}

/** The part of the registry that a zip's check needs, since the directory may show another format than the head did. */
export interface ArchiveFormats {
  archiveOf(records: ZipRecord[]): Format | undefined;
}

/** What a format found in a zip's directory, and how it names a record in a sentence. */
export interface ArchiveReading {
  finding: Finding;
  describe?: (record: ZipRecord) => string;
}

export interface CutArchive {
  facts: Facts;
  reason?: string;
  /** Whether the file is as long as the finished save would be, where that is known. */
  fullLength?: boolean;
}

/** What is left of a damaged file. */
export interface Remains {
  tensorMap: TensorMap;
  /** The bytes that say what its tensors are: `data.pkl`, or a header. */
  structure: Buffer;
  /** The blocks that are whole. */
  kept: Block[];
  conditions: Conditions;
  /** Lists what is lost, and must be stored in the new file. Absent if nothing is. */
  label?: string;
}

/** Bytes that are made as they are written. */
export interface Streamed {
  length: number;
  chunks: () => AsyncIterable<Buffer>;
}

/** A piece of a new file: bytes, a range of the file that it is made from, or a stream. */
export type Segment = Buffer | { offset: number; length: number } | Streamed;
