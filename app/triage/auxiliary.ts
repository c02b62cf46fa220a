import { modifiedOf, type Artifact, type AuxiliaryFile } from '../model/artifact';
import type { Status } from '../model/report';
import { isRecent, type Clock, type Entry } from '../series/entries';

export interface JudgedAuxiliary {
  /** Its path from the folder that is being judged. */
  name: string;
  auxiliary: AuxiliaryFile;
  status: Status;
  /** The folder checkpoint that it belongs to. */
  owner?: Entry;
}

/** Applies the quiet period to the files that their layouts have judged. A part is as live as its folder. */
export function judgeAuxiliary(artifacts: Artifact[], entries: Map<string, Entry>, clock: Clock): JudgedAuxiliary[] {
  const judgeOne = (name: string, auxiliary: AuxiliaryFile, owner?: Entry): JudgedAuxiliary => {
    const isLive = owner?.status === 'writing' || isRecent(modifiedOf(auxiliary), clock);
    const mayBeWriting =
      auxiliary.status === 'torn' || auxiliary.status === 'orphaned' || auxiliary.status === 'missing';
    return { name, auxiliary, owner, status: isLive && mayBeWriting ? 'writing' : auxiliary.status };
  };
  const holders = artifacts.filter((artifact) => artifact.kind !== 'checkpoint' || artifact.folder);
  return holders.flatMap((artifact) => {
    if (artifact.kind === 'auxiliary') return [judgeOne(artifact.name, artifact)];
    if (artifact.kind !== 'checkpoint' || !artifact.folder) return [];
    const { parts, marker } = artifact.folder;
    const owner = entries.get(artifact.name);
    return [
      ...parts.map((part) => judgeOne(`${artifact.name}/${part.name}`, part, owner)),
      ...(marker ? [judgeOne(marker.name, marker, owner)] : []),
    ];
  });
}

export function hangsRestart({ auxiliary, status }: JudgedAuxiliary): boolean {
  return auxiliary.hangsRestart === true && status === 'orphaned';
}
