import { allOf, sumOf } from '../../app/model/collections';
import type { Snapshot } from '../../app/model/protocol/snapshot';

/** Whoever has mounted one of these is on the cluster already. */
const CLUSTER_FILE_SYSTEM = /lustre|gpfs|beegfs|weka|panfs|ceph/i;

/** How much a deep check of these items, or of all, would read through a network mount of this machine. */
export function bytesOverSlowMount({ place, watching, folders }: Snapshot, paths: string[] | undefined): number {
  if (place.phase !== 'open' || place.host || !watching?.network || CLUSTER_FILE_SYSTEM.test(watching.storage))
    return 0;
  const asked = paths && new Set(paths);
  const items = allOf(folders.values(), (folder) => folder.items).filter(({ onTape }) => !onTape);
  return sumOf(items, ({ path, partOf, size = 0 }) => ((asked?.has(path) ?? !partOf) ? size : 0));
}
