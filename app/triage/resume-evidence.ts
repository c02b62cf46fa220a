import { globOfSeries } from '../layout/globs';
import { isBestName, isSideName } from '../layout/names';
import { hasCounter } from '../layout/steps';
import { allOf } from '../model/collections';
import { guessed, known, type Evidence, type Guessed } from '../model/evidence';
import { isBad } from '../model/report';
import { configLine } from '../model/run-config';
import { mainsOf } from './entries';
import type { Judgement } from './judge';
import { compareCounters, hasProgress } from './order';
import { loadableVersion, slotNameOf, type Version } from './resume';
import { isRewrittenName } from './series';

const HIGHEST_INTACT = known('Of the saves that can be resumed from, it has the highest step.');
const ONLY_INTACT = known('It is the only intact save.');

/** Files that share the resume point's number, and may be parts of its save, though nothing shows that. */
function findSuspectedParts({ saves }: Judgement, { save, lead }: Version): Guessed | undefined {
  if (!hasCounter(lead.name) || lead.checkpoint?.folder || lead.position.contents.state === 'full') return undefined;
  const { counters } = lead.position.named;
  const others = allOf(saves, (other) => (other === save || other.line === save.line ? [] : mainsOf(other)));
  const broken = others.find(
    ({ name, status, position }) =>
      isBad(status) &&
      !isSideName(name) &&
      !isBestName(name) &&
      compareCounters(position.named.counters, counters) === 0,
  );
  return (
    broken &&
    guessed(
      `${broken.name} is ${broken.status}, and has the same number, so it may be a part of this save.`,
      configLine('together', [lead.name, broken.name].map(globOfSeries)),
    )
  );
}

/** Why a version is the one to resume from. */
export function evidenceForResume(judgement: Judgement, resume: Version): Evidence {
  const { present, saves } = judgement;
  const { lead, position, save } = resume;
  if (present.evidence?.basis === 'guessed') return present.evidence;
  const doubt = save.doubt ?? findSuspectedParts(judgement, resume);
  if (doubt) return doubt;
  if (resume.entries.every((entry) => entry.position.contents.isData))
    return guessed(`Only its name says that ${lead.name} is a checkpoint: its tensors are not named like a model's.`);
  if (hasProgress(position)) return present.evidence ?? HIGHEST_INTACT;
  const isAlone = saves.every((other) => other === save || !loadableVersion(other));
  if (
    isAlone ||
    isRewrittenName(slotNameOf(lead), judgement.entries.values()) ||
    slotNameOf(lead) === judgement.config.loads
  )
    return present.evidence ?? (isAlone ? ONLY_INTACT : known('It has the name that the job writes at every save.'));
  return guessed(
    'No step is known, so it was chosen for having been written last.',
    configLine('loads', slotNameOf(lead)),
  );
}
