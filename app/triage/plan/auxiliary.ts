import type { Rename } from '../../model/artifact';
import { known } from '../../model/evidence';
import { awaitsCommit, mainsOf, type Entry, type Save } from '../../series/entries';
import { CAUTIONS, GROUNDS, SUMMARIES } from '../../text/verdict/fixes';
import { isSalvageCommit } from '../report/describe';
import type { Planner, Step } from './planner';
import { isAtRest } from './restore';

/** A folder reached through a link may lie outside PATH. */
const mayChangeInside = (owner: Entry | undefined): boolean => owner?.checkpoint?.stamp?.kind !== 'link';

function takeoverSteps({ from, to, stamp, displaces }: Rename, folder = ''): Step[] {
  const rename: Step = { does: 'rename', name: folder + from, stamp, to: folder + to };
  return displaces ? [{ does: 'trash', name: folder + to, stamp: displaces }, rename] : [rename];
}

const isUncommitted = ({ slots }: Save): boolean => slots.some(({ main }) => awaitsCommit(main));

/** Finishes the commit of each folder checkpoint that lacks nothing else. */
export function planCommits(planner: Planner): void {
  for (const entry of planner.state.saves.filter(isUncommitted).filter(isAtRest).flatMap(mainsOf)) {
    const commit = entry.checkpoint?.folder?.commit;
    if (!commit || !awaitsCommit(entry) || !mayChangeInside(entry)) continue;
    const folder = `${entry.name}/`;
    planner.add({
      kind: 'promote',
      summary: SUMMARIES.commit(entry.name, commit.renames, isSalvageCommit(entry)),
      evidence: known(GROUNDS.partsWhole),
      names: [entry.name, ...commit.renames.flatMap(({ from, to }) => [folder + from, folder + to])],
      steps: commit.renames.flatMap((rename) => takeoverSteps(rename, folder)),
      reliesOn: [entry],
      yields: commit.result,
    });
  }
}

/** Applies the remedies that layouts have named for shards, downloads and other files that nobody resumes from. */
export function planAuxiliary(planner: Planner): void {
  const { auxiliary: all, resume } = planner.state;
  const live = new Set(all.filter(({ status }) => status === 'writing').map(({ name }) => name));
  for (const { name, auxiliary, status, owner } of all) {
    const { remedy, stamp } = auxiliary;
    if (!remedy || !stamp || status === 'writing' || !mayChangeInside(owner)) continue;
    if (auxiliary.role === 'stray' && planner.before.entries.has(name)) continue;
    if (owner?.status === 'unreadable' || (owner && planner.fixThatRemoves(owner.name))) continue;

    if (remedy.does === 'promote') {
      if (live.has(remedy.to)) continue;
      planner.add({
        kind: 'promote',
        summary: SUMMARIES.promote(remedy.to, name),
        evidence: known(GROUNDS.matchesManifest),
        names: [name, remedy.to],
        steps: takeoverSteps({ from: name, stamp, ...remedy }),
        reliesOn: [{ name }],
      });
    } else {
      planner.add({
        kind: 'delete',
        summary: SUMMARIES.delete(name, stamp.size),
        evidence: known(auxiliary.reason),
        caution: remedy.caution ?? (remedy.needsResumePoint && !resume ? CAUTIONS.mayBeAllLeft : undefined),
        names: [name],
        steps: [{ does: 'trash', name, stamp }],
      });
    }
  }
}
