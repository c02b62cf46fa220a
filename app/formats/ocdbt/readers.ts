import { createHash } from 'node:crypto';
import type { Source } from '../../model/files/source';
import { crashing, overLimit, torn, type Finding, type Whole } from '../../model/finding';
import type { Depth } from '../../model/report';
import { formatBytes } from '../../text/wording';
import { BlockReader } from '../binary/block-reader';
import { TooMany } from '../binary/cursor';
import { explainFault, unlessMalformed } from '../binary/damage';
import { LONG_ZERO_RUN, trailingZeros } from '../binary/zeros';
import { LIMITS } from '../limits';
import type { Reader } from '../reader';
import { readManifest, readNode, type Extent } from './nodes';

const FORMAT = 'ocdbt';
const WHOLE: Whole = { verdict: 'whole', format: FORMAT, depth: 'deep', checksums: true, facts: {} };

const isNode = ({ base }: Extent): boolean => base !== undefined;
const keyOf = (extents: Extent[]): string => createHash('sha256').update(JSON.stringify(extents)).digest('hex');

/** Gives the root of the store's tree. */
export const manifestReader: Reader<Extent[]> = {
  key: 'ocdbt manifest',
  async read(source) {
    if (source.size > LIMITS.metadataBytes)
      return { finding: overLimit('its manifest', formatBytes(LIMITS.metadataBytes)) };
    try {
      return { finding: WHOLE, data: readManifest(await source.read(0, source.size)) };
    } catch (error) {
      return { finding: await explainFault(error, source, FORMAT, 'its manifest') };
    }
  },
};

async function childrenOf(source: Source, { offset, length, base = '' }: Extent): Promise<Extent[]> {
  if (length > LIMITS.metadataBytes) throw new TooMany('entries');
  return readNode(await source.read(offset, length), base);
}

/** Gives what these nodes of one file lead to. It passes over a damaged node, which `dataFileReader` reports. */
export function childrenReader(nodes: Extent[]): Reader<Extent[]> {
  return {
    key: `children ${keyOf(nodes)}`,
    async read(source) {
      const children = await Promise.all(nodes.map((node) => childrenOf(source, node).catch(unlessMalformed)));
      return { data: children.flatMap((some) => some ?? []) };
    },
  };
}

async function checkDataFile(source: Source, extents: Extent[], depth: Depth): Promise<Finding> {
  const end = extents.reduce((most, { offset, length }) => Math.max(most, offset + length), 0);
  if (end > source.size) {
    const reason = `Ends at ${formatBytes(source.size)} of the ${formatBytes(end)} that the index of its arrays needs.`;
    return crashing(torn(reason, FORMAT), 'ValueError: OUT_OF_RANGE: Error reading');
  }
  try {
    for (const node of extents.filter(isNode)) await childrenOf(source, node);
  } catch (error) {
    return explainFault(error, source, FORMAT, 'a node of the index of its arrays');
  }
  if (extents.every(isNode)) return WHOLE;
  // Values have no checksum, but reading them still shows that the storage can deliver them.
  const chunks = new BlockReader(source).chunks(0, depth === 'deep' ? source.size : 0);
  while (!(await chunks.next()).done);
  const zeroed = source.size > LONG_ZERO_RUN && (await trailingZeros(source)) >= LONG_ZERO_RUN;
  return { ...WHOLE, depth, checksums: false, zeroed: zeroed || undefined };
}

/** Checks a file of the store, given every node and value that the tree places in it. */
export function dataFileReader(extents: Extent[]): Reader {
  return {
    key: keyOf(extents),
    read: async (source, depth) => ({ finding: await checkDataFile(source, extents, depth) }),
  };
}
