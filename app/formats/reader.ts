import type { Depth } from '../report';
import { checkFile, type NameClaim } from './check';
import type { Finding, Values } from './finding';
import type { Source } from './source';
import { skimLoaded } from './torch/skim';

export interface Read<Data = never> {
  /** Absent if the file is none of the reader's business. */
  finding?: Finding;
  data?: Data;
}

/** One way to read a file. Its result is remembered until the file changes. */
export interface Reader<Data = never> {
  /** Readers with the same key give the same result for the same bytes. */
  key: string;
  /** If it is just `checkFile` with this claim, which a worker can then do in its place. */
  claim?: NameClaim;
  read(source: Source, depth: Depth): Promise<Read<Data>>;
  /** For a file whose tensors only this reader can find. */
  searchValues?(source: Source): Promise<Values | undefined>;
}

const readers = new Map<NameClaim, Reader>();

export function checkpointReader(claim: NameClaim): Reader {
  const reader = readers.get(claim) ?? {
    key: claim,
    claim,
    read: async (source, depth) => ({
      finding: (depth === 'quick' && skimLoaded(source)) || (await checkFile(source, claim, depth)),
    }),
  };
  readers.set(claim, reader);
  return reader;
}
