import { modifiedOf, type Artifact, type Loose } from '../layouts/artifact';
import type { Status } from '../report';
import { isRecent, type Clock, type Entry } from './entries';

export interface JudgedLoose {
  /** Its path from the folder that is being judged. */
  name: string;
  loose: Loose;
  status: Status;
  /** The folder checkpoint that it belongs to. */
  owner?: Entry;
}

/** Applies the quiet period to the files that their layouts have judged. A part is as live as its folder. */
export function judgeLoose(artifacts: Artifact[], entries: Map<string, Entry>, clock: Clock): JudgedLoose[] {
  const judgeOne = (name: string, loose: Loose, owner?: Entry): JudgedLoose => {
    const isLive = owner?.status === 'writing' || isRecent(modifiedOf(loose), clock);
    const mayBeWriting = loose.status === 'torn' || loose.status === 'orphaned' || loose.status === 'missing';
    return { name, loose, owner, status: isLive && mayBeWriting ? 'writing' : loose.status };
  };
  const holders = artifacts.filter((artifact) => artifact.kind !== 'checkpoint' || artifact.folder);
  return holders.flatMap((artifact) => {
    if (artifact.kind === 'loose') return [judgeOne(artifact.name, artifact)];
    if (artifact.kind !== 'checkpoint' || !artifact.folder) return [];
    const { parts, marker } = artifact.folder;
    const owner = entries.get(artifact.name);
    return [
      ...parts.map((part) => judgeOne(`${artifact.name}/${part.name}`, part, owner)),
      ...(marker ? [judgeOne(marker.name, marker, owner)] : []),
    ];
  });
}

/** A rendezvous file whose last record is cut. */
export function hangsRestart({ loose, status }: JudgedLoose): boolean {
  return loose.role === 'rendezvous' && status === 'orphaned' && !loose.whole;
}
