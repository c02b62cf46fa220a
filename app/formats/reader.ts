import type { Source } from '../model/files/source';
import type { Finding, Values } from '../model/finding';
import type { Depth } from '../model/report';
import type { NameClaim } from './format';
import type { FormatRegistry } from './registry';

export interface Read<Data = never> {
  /** Absent if the file is none of the reader's business. */
  finding?: Finding;
  data?: Data;
}

/** One way to read a file. Its result is remembered until the file changes. */
export interface Reader<Data = never> {
  /** Readers with the same key give the same result for the same bytes. */
  key: string;
  /** Set if the reader is just the registry's check with this claim, which a worker thread can then run instead. */
  claim?: NameClaim;
  read(source: Source, depth: Depth, formats: FormatRegistry): Promise<Read<Data>>;
  /** For a file whose tensors only this reader can find. */
  searchValues?(source: Source): Promise<Values | undefined>;
}

const readers = new WeakMap<NameClaim, Reader>();

/** Checks a file in whichever format it turns out to be. */
export function checkpointReader(claim: NameClaim): Reader {
  const reader = readers.get(claim) ?? {
    key: claim.key,
    claim,
    read: async (source, depth, formats) => ({ finding: await formats.check(source, claim, depth) }),
  };
  readers.set(claim, reader);
  return reader;
}

/** Judges by unmistakable content alone. */
export const UNNAMED_READER: Reader = {
  key: 'unnamed part',
  read: async (source, depth, formats) => ({ finding: await formats.check(source, undefined, depth) }),
};

/** For a file that lies inside a save, where `adam.pkl` is worth reading although its stem says nothing. */
export function looseReader(name: string, formats: FormatRegistry): Reader {
  const claim = formats.claimOfExtension(name);
  return claim ? checkpointReader(claim) : UNNAMED_READER;
}
