import type { Artifact } from '../model/artifact';
import { parentPath } from '../model/files/paths';
import { freedBy } from '../model/files/stamp';
import type { TrashItem } from '../model/results/changes';
import { isBad, roomOf } from '../model/report';
import { SPACE_KINDS, type Room, type SpaceKind, type SpaceUse } from '../model/results/space-use';
import type { Scanner } from '../scan/scanner';
import { entriesOfSave, isUnknown, type Entry } from '../series/entries';
import { BlockCounter } from '../triage/blocks';
import type { Judgement } from '../triage/judge';

function kindOfStatus(status: Entry['status']): SpaceKind {
  if (status === 'writing' || isUnknown(status)) return 'unsettled';
  return isBad(status) ? 'damage' : status === 'orphaned' ? 'leftovers' : 'older';
}

function sortArtifacts({ saves, resume, present, finishedBy, auxiliary }: Judgement): [SpaceKind, Artifact][] {
  const points = [resume, ...present.series.map((series) => series.resume)];
  const current = new Set([finishedBy, ...points.flatMap((point) => point?.entries ?? [])]);
  const ofSaves = saves
    .flatMap(entriesOfSave)
    .flatMap((entry): [SpaceKind, Artifact][] =>
      entry.checkpoint ? [[current.has(entry) ? 'resume' : kindOfStatus(entry.status), entry.checkpoint]] : [],
    );
  // A part is counted with its save, and sound data is not ours to count.
  const others = auxiliary.filter(({ owner, status }) => !owner && status !== 'healthy');
  return [...ofSaves, ...others.map((one): [SpaceKind, Artifact] => [kindOfStatus(one.status), one.auxiliary])];
}

function placeBehindLink(scanner: Scanner, path: string): string | undefined {
  const folder = scanner.folders.get(path);
  return folder && scanner.isBehindLink(folder) ? folder.real : undefined;
}

/** Where the bytes of every folder's checkpoints, leftovers and trash are. */
export function measureSpace(scanner: Scanner, trash: TrashItem[]): SpaceUse[] {
  const uses = new Map<string, SpaceUse>();
  const add = (path: string, kind: SpaceKind, diskBytes: number, freedBytes: number): void => {
    const empty = (): SpaceUse['kinds'] =>
      Object.fromEntries(SPACE_KINDS.map((one) => [one, { diskBytes: 0, freedBytes: 0 }])) as Record<SpaceKind, Room>;
    const use = uses.get(path) ?? { path, linkedTo: placeBehindLink(scanner, path), kinds: empty() };
    uses.set(path, use);
    use.kinds[kind].diskBytes += diskBytes;
    use.kinds[kind].freedBytes += freedBytes;
  };
  const sorted = [...scanner.folders.values()].map(({ path, triage }) => ({
    path,
    artifacts: sortArtifacts(triage.judgement),
  }));
  const counter = new BlockCounter();
  for (const wanted of SPACE_KINDS)
    for (const { path, artifacts } of sorted)
      for (const [kind, artifact] of artifacts)
        if (kind === wanted) add(path, kind, counter.count(artifact), artifact.stamp ? freedBy(artifact.stamp) : 0);
  for (const item of trash)
    add(scanner.hostOf(parentPath(item.from ?? item.path)), 'trash', roomOf(item), roomOf(item));
  return [...uses.values()];
}
