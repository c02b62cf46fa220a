import type { Depth } from '../report';
import type { Finding } from './finding';
import { explainBrokenPickle } from './pickle/damage';
import { Op } from './pickle/opcodes';
import { readPickle } from './pickle/read';
import type { Source } from './source';
import { describeContents } from './training/contents';

/** Protocols 0 and 1 have no mark. These are the ways in which they open a collection or an object. */
const OLD_OPENINGS = /^(\((dp|lp|d|l|i|[A-Z(\]}]|$)|[\]}](q|$)|c[\w.]+(\n\w*(\n[pq(]?|$)|$))/;

export function startsAsPickle(head: Buffer): boolean {
  if (head[0] === Op.PROTO) return head.length === 1 || (head.readUInt8(1) >= 2 && head.readUInt8(1) <= 5);
  return OLD_OPENINGS.test(head.toString('latin1', 0, 256));
}

/** A bare pickle is whole if its opcodes reach STOP. */
export async function checkPlainPickle(source: Source, head: Buffer, depth: Depth): Promise<Finding | undefined> {
  const reading = await readPickle(source);
  if (reading.outcome === 'whole') {
    const contents = await describeContents(reading.value);
    return { verdict: 'whole', format: 'pickle', depth, checksums: false, contents };
  }
  // joblib puts raw arrays between the opcodes, which only its own loader can step over.
  if (head.includes('joblib.numpy_pickle')) return undefined;
  return explainBrokenPickle(source, reading, 'pickle');
}
