import { guessed, known, type Evidence, type Guessed } from '../model/evidence';
import { isBad } from '../model/report';
import { configLine } from '../model/run-config';
import { compareNumbers, globOf } from '../names/name';
import { slotNameOf } from '../series/entries';
import { hasProgress } from '../series/order';
import { loadableVersion, type Version } from '../series/resume';
import * as because from '../text/verdict/reasons';
import type { Judgement } from './judge';

/** A damaged file that shares the number of weights with no optimizer may be their other part, though nothing shows that. */
function findSuspectedPart({ entries }: Judgement, { lead, entries: own }: Version): Guessed | undefined {
  if (lead.checkpoint?.folder || lead.holding === 'full') return undefined;
  const broken = [...entries.values()].find(
    (entry) =>
      isBad(entry.status) &&
      !own.includes(entry) &&
      !entry.parsed.standing &&
      compareNumbers(entry.parsed, lead.parsed) === 0,
  );
  if (!broken || broken.parsed.settings !== lead.parsed.settings) return undefined;
  const why = because.mayBePart(broken.name, broken.status);
  return guessed(why, configLine('together', [lead.parsed, broken.parsed].map(globOf)));
}

/** Why a version is the furthest on in its series, leaving aside what the files' times suggest. */
export function evidenceForOrder(judgement: Judgement, resume: Version): Evidence {
  const { present, saves, config } = judgement;
  const { lead, counter, save } = resume;
  if (present.evidence?.basis === 'guessed') return present.evidence;
  const doubt = save.doubt ?? findSuspectedPart(judgement, resume);
  if (doubt) return doubt;
  if (lead.holding === 'data') return guessed(because.ONLY_NAMED_SO);
  if (hasProgress(counter)) return present.evidence ?? known(because.HIGHEST_INTACT);
  if (saves.every((other) => other === save || !loadableVersion(other)))
    return present.evidence ?? known(because.ONLY_INTACT);
  if (save.isRewritten || slotNameOf(lead) === config.loads) return present.evidence ?? known(because.REWRITTEN_NAME);
  return guessed(because.WRITTEN_LAST, configLine('loads', slotNameOf(lead)));
}

/** Why a version is the one to resume from. */
export const evidenceForResume = (judgement: Judgement, resume: Version): Evidence =>
  judgement.present.own.doubt ?? evidenceForOrder(judgement, resume);
