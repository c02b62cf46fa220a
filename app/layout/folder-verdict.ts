import { mergeValues } from '../formats/tensors/values';
import { isDefined, sumOf } from '../model/collections';
import { holdingOf, whatSurvives, type Facts } from '../model/facts';
import { baseName } from '../model/files/paths';
import { unreadable, type Damaged, type Finding, type Whole } from '../model/finding';
import { parseName } from '../names/name';
import { countOf, excerpt, formatNumber, listOf, sentences, statusClauses } from '../text/wording';
import type { CheckedPart, Checklist } from './checklist';

/** The facts that a folder takes from the first of its parts to have them. */
const OF_ANY_PART = [
  ...['step', 'epoch', 'lastStep', 'lastEpoch', 'metrics', 'learningRate', 'initialRate'],
  ...['optimizerStep', 'optimizerKind', 'schedulerStep', 'schedulerKind', 'scheduleLength'],
] as (keyof Facts)[];

const isBookkeeping = ({ format }: Whole): boolean => format === 'json' || format === 'dcp-metadata';

/** The verdict on a folder checkpoint: it is as good as the worst part that its loader needs. */
export function judgeChecklist(
  checklist: Checklist,
  needed = [...checklist.parts.values()].filter((part) => part.needed),
): Finding {
  const closed = needed.filter(({ finding }) => finding.verdict === 'unreadable');
  if (closed[0]?.finding.verdict === 'unreadable') {
    const reason = `${listOf(closed.map(nameOf), 2)} could not be checked. ${closed[0].finding.reason}`;
    return { ...unreadable(reason), onTape: closed[0].finding.onTape };
  }

  const facts = { ...mergeFacts(needed, checklist), ...checklist.facts };
  const bad = needed.filter((part): part is CheckedPart & { finding: Damaged } => part.finding.verdict !== 'whole');
  const damage = [...checklist.faults, ...bad.map(({ finding }) => finding)];
  if (damage.length > 0) {
    const onLoad = (damage.find(({ onLoad }) => onLoad?.outcome === 'skipped') ?? firstCrash(damage))?.onLoad;
    return {
      verdict: damage.some(({ verdict }) => verdict === 'torn') ? 'torn' : 'corrupt',
      format: 'folder',
      reason: sentences(...checklist.faults.map(({ reason }) => reason), describeBad(bad), ...checklist.notes),
      cause:
        bad.length === 1 || damage.every(({ cause }) => cause === 'recorded-hash') ? bad[0]?.finding.cause : undefined,
      facts: whatSurvives(facts),
      changing: damage.some(({ changing }) => changing) || undefined,
      onLoad,
    };
  }

  const wholes = needed.flatMap(({ finding }) => (finding.verdict === 'whole' ? [finding] : []));
  const data = wholes.filter((whole) => !isBookkeeping(whole));
  return {
    verdict: 'whole',
    format: 'folder',
    depth: data.length > 0 && data.every(({ depth }) => depth === 'deep') ? 'deep' : 'quick',
    checksums: data.length > 0 && !checklist.hasUnreadParts && data.every(({ checksums }) => checksums),
    verified:
      !checklist.hasUnreadParts && data.every(({ verified }) => verified)
        ? data.map(({ verified }) => verified).sort()[0]
        : undefined,
    values: mergeValues(data.map(({ values }) => values)),
    zeroed: data.some(({ zeroed }) => zeroed) || undefined,
    differsFrom: wholes.find(({ differsFrom }) => differsFrom)?.differsFrom,
    hasUnreadParts: checklist.hasUnreadParts,
    facts,
    note: sentences(...checklist.notes) || undefined,
  };
}

/** A crash ends the load, whatever went unnoticed before it. */
function firstCrash(damage: Damaged[]): Damaged | undefined {
  const isSilent = ({ onLoad }: Damaged): boolean => onLoad !== undefined && onLoad.outcome !== 'crashes';
  return damage.find((one) => !isSilent(one)) ?? damage[0];
}

const nameOf = ({ path, noun }: CheckedPart): string => (noun ? `${noun} ${excerpt(path, 8)}` : path);

function describeBad(bad: (CheckedPart & { finding: Damaged })[]): string | undefined {
  const [first] = bad;
  if (!first) return undefined;
  if (bad.length === 1 && first.absent) return first.finding.reason.replace('Not there', `${nameOf(first)} is missing`);
  if (bad.length === 1) return `${nameOf(first)} is ${first.finding.verdict}. ${first.finding.reason}`;
  const named = bad.map((part) => ({ name: nameOf(part), status: part.absent ? 'missing' : part.finding.verdict }));
  const clauses = statusClauses(named.sort((a, b) => Number(a.status === 'missing') - Number(b.status === 'missing')));
  return `${formatNumber(bad.length)} of its parts are bad: ${clauses}`;
}

function mergeFacts(needed: CheckedPart[], { stateFiles, hasUnreadParts, restartRule }: Checklist): Facts {
  const all = needed.flatMap(({ finding, absent }) =>
    absent || finding.verdict === 'unreadable' ? [] : finding.facts,
  );
  const parts = [...new Set(all.flatMap((facts) => facts.parts ?? []))];
  const isCalledOptimizer = ({ path }: CheckedPart): boolean => parseName(baseName(path)).suggests === 'optimizer';
  const hasNoWeights = !parts.includes('weights') && (!restartRule?.guess || !parts.includes('optimizer'));
  // A scheduler may count steps in a way of its own, so it is asked last.
  const asked = [...all.filter((facts) => holdingOf(facts) !== 'bookkeeping'), ...stateFiles, ...all];
  const first = <Field extends keyof Facts>(field: Field): Facts[Field] =>
    asked.map((facts) => facts[field]).find(isDefined);
  const models = needed.filter(({ finding }) => 'facts' in finding && finding.facts.parts?.includes('weights'));
  const isUngathered = ({ path, finding }: CheckedPart): boolean =>
    'facts' in finding && !!finding.facts.ungathered && !/rank/.test(path);
  return {
    parts,
    ...(models.length > 0 && models.every(isUngathered) && { ungathered: first('ungathered') }),
    // The optimizer may lie in what could not be read, or have a structure that we do not know.
    mayHoldMore:
      hasUnreadParts ||
      hasNoWeights ||
      first('mayHoldMore') ||
      (!parts.includes('optimizer') && needed.some(isCalledOptimizer)),
    tensors: sumOf(all, (facts) => (holdingOf(facts) === 'bookkeeping' ? 0 : (facts.tensors ?? 0))) || undefined,
    ...Object.fromEntries(OF_ANY_PART.map((field) => [field, first(field)])),
  };
}

/** "Rank 3 is absent", for a framework whose ranks each save their own files. */
export function describeAbsentRanks(absent: number[]): string {
  const ranks = [...new Set(absent)].sort((a, b) => a - b);
  const which = `${ranks.length === 1 ? 'rank' : `${countOf(ranks.length, 'rank')}:`} ${listOf(ranks.map(String), 8)}`;
  return `Files are absent for ${which}. They may be on another node's own disk.`;
}
