import { guessed, type Guessed } from '../../model/evidence';
import { isBad } from '../../model/report';
import { findingOf, type Entry } from '../../series/entries';
import { GROUNDS } from '../../text/verdict/fixes';
import type { Judgement } from '../judge';

/** Whole weights and no optimizer, in a save that its framework has committed, may be all that was meant to be there. */
function mayBeExport(entry: Entry, { pointers }: Judgement): boolean {
  const { parts = [], isCommitted } = entry.checkpoint?.folder ?? {};
  const holds = (part: 'weights' | 'optimizer' | 'scheduler'): boolean =>
    parts.some(({ whole }) => whole?.facts?.parts?.includes(part));
  const isSound = parts.every(({ status, isIndexed }) => status === 'healthy' || (status === 'missing' && !isIndexed));
  const isNamed = pointers.some(({ pointer, target }) => target === entry && !pointer.leftover);
  const lacks = parts.filter(({ status }) => status === 'missing');
  const lacksShard = lacks.some(({ name }) => parts.some(({ name: other, whole }) => whole && sameKind(name, other)));
  return (
    (isCommitted === true || isNamed) &&
    isSound &&
    lacks.length > 0 &&
    !lacksShard &&
    holds('weights') &&
    !holds('optimizer') &&
    !holds('scheduler')
  );
}

const sameKind = (a: string, b: string): boolean => a.replace(/\d+/g, '') === b.replace(/\d+/g, '');

function doubtAbout(entry: Entry, judgement: Judgement): Guessed | undefined {
  const [finding, evidence] = [findingOf(entry), entry.checkpoint?.folder?.evidence];
  if (finding?.verdict === 'corrupt' && finding.cause === 'recorded-hash') return guessed(GROUNDS.onlyDiffers);
  if (evidence?.basis === 'guessed') return evidence;
  return mayBeExport(entry, judgement) ? guessed(GROUNDS.mayBeExport(entry.name)) : undefined;
}

/** The bad checkpoints whose damage has not been shown, and the pointers to them. No fix that touches one is recommended. */
export function findDoubtedDamage(judgement: Judgement): Map<string, Guessed> {
  const doubts = new Map<string, Guessed>();
  for (const entry of judgement.entries.values()) {
    const doubt = isBad(entry.status) && doubtAbout(entry, judgement);
    if (doubt) doubts.set(entry.name, doubt);
  }
  for (const { pointer, target } of judgement.pointers) {
    const doubt = target && doubts.get(target.name);
    if (doubt) doubts.set(pointer.name, doubt);
  }
  return doubts;
}
