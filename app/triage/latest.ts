import { childPath } from '../model/paths';
import { isBad } from '../model/report';
import { isUnknown, isWhole } from './entries';
import { findUnsettled, type Judgement } from './judge';
import { mayBeNewer } from './resume';

export interface PassedOver {
  path: string;
  why: string;
}

export type LatestAnswer =
  | { found: 'one'; path: string; passedOver: PassedOver[] }
  | { found: 'none-loadable'; passedOver: PassedOver[] }
  | { found: 'nothing' }
  | { found: 'several'; paths: string[] }
  | { found: 'interrupted'; paths: string[] }
  | { found: 'unreadable'; paths: string[] };

function listPassedOver(folder: string, { entries, latest }: Judgement): PassedOver[] {
  return [...entries.values()]
    .filter((entry) => !latest?.entries.includes(entry) && mayBeNewer(entry, latest))
    .map((entry) => {
      const { status, checkpoint, position } = entry;
      let why = position.contents.state === 'weights' ? 'weights only' : 'not a whole save';
      if (isBad(status) || status === 'unreadable') why = status;
      else if (status === 'writing') why = 'still being written';
      else if (status === 'orphaned') why = isWhole(entry) ? 'intact, but no job loads that name' : 'incomplete';
      else if (checkpoint?.finding.verdict === 'whole' && checkpoint.finding.zeroed) why = 'ends in zeros';
      return { path: childPath(folder, entry.name), why };
    });
}

/** The one checkpoint that a script may resume from, or the reason why it must not guess. */
export function findLatest(folders: Map<string, Judgement>, rebase: (path: string) => string): LatestAnswer {
  const answer = chooseLatest(folders);
  return {
    ...answer,
    ...('path' in answer && { path: rebase(answer.path) }),
    ...('paths' in answer && { paths: answer.paths.map(rebase) }),
    ...('passedOver' in answer && { passedOver: answer.passedOver.map((one) => ({ ...one, path: rebase(one.path) })) }),
  };
}

function chooseLatest(folders: Map<string, Judgement>): LatestAnswer {
  const all = [...folders];
  const loadable = all.flatMap(([folder, judgement]) =>
    judgement.latest ? [{ folder, judgement, path: childPath(folder, judgement.latest.lead.name) }] : [],
  );
  if (loadable.length > 1) return { found: 'several', paths: loadable.map(({ path }) => path) };
  const [only] = loadable;

  const interrupted = all.filter(([, judgement]) =>
    judgement.auxiliary.some(({ auxiliary }) => auxiliary.role === 'repair'),
  );
  if (interrupted.length > 0) return { found: 'interrupted', paths: interrupted.map(([folder]) => folder) };

  const unreadable = all.flatMap(([folder, judgement]) => {
    const pointerNames = new Set(judgement.pointers.map(({ pointer }) => pointer.name));
    const unsettled = findUnsettled(judgement, judgement.latest).filter(
      ({ name, status }) => isUnknown(status) && !pointerNames.has(name),
    );
    // With nothing found, any closed folder may be the one that holds the checkpoints.
    return [...unsettled, ...(only ? [] : judgement.closed)].map(({ name }) => childPath(folder, name));
  });
  if (unreadable.length > 0) return { found: 'unreadable', paths: [...new Set(unreadable)] };

  if (only) return { found: 'one', path: only.path, passedOver: listPassedOver(only.folder, only.judgement) };
  const passedOver = all.flatMap(([folder, judgement]) => [
    ...listPassedOver(folder, judgement),
    // A pointer shows that there was a checkpoint, so a fresh start would hide a loss.
    ...judgement.pointers.map(({ pointer, status }) => ({
      path: childPath(folder, pointer.name),
      why: `a pointer, ${status}`,
    })),
  ]);
  return passedOver.length > 0 ? { found: 'none-loadable', passedOver } : { found: 'nothing' };
}
