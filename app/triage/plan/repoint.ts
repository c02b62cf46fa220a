import type { Place, Pointer, PointerDialect } from '../../model/artifact';
import { isDefined } from '../../model/collections';
import { known } from '../../model/evidence';
import { baseName, parentPath } from '../../model/files/paths';
import { isBad } from '../../model/report';
import { parseName } from '../../names/name';
import { isRecent, isTrusted, type Entry } from '../../series/entries';
import { gapBetween } from '../../series/order';
import { loadableVersion, type Version } from '../../series/resume';
import { CAUTIONS, GROUNDS, SUMMARIES } from '../../text/verdict/fixes';
import { findUnsettled } from '../judge';
import type { JudgedPointer } from '../pointers';
import { nameWithProgress } from '../report/describe';
import { evidenceForResume } from '../resume-evidence';
import { trashSteps, type PlannedFix, type Planner, type Step } from './planner';

export function planRepoints(planner: Planner): void {
  const { pointers, resume, latest } = planner.state;
  if (!latest || findUnsettled(planner.state, resume).length > 0) return;

  const witnessesOf = (name: string): JudgedPointer[] =>
    pointers.filter(
      ({ pointer: { leftover }, works, target }) =>
        leftover?.kind === 'temp' && leftover.of === name && works && !!target && latest.entries.includes(target),
    );
  const own = pointers.filter(({ pointer }) => !pointer.leftover && pointer.followsNewest);
  for (const judged of own) planRepoint(planner, judged, latest, witnessesOf(judged.pointer.name));

  // A pointer that has never been written, but whose first temp file says what was meant.
  const present = new Set(planner.state.artifacts.map(({ name }) => name));
  for (const name of new Set(pointers.map(({ pointer }) => pointer.leftover?.of).filter(isDefined))) {
    const witnesses = witnessesOf(name);
    if (present.has(name) || !witnesses[0]) continue;
    propose(planner, name, undefined, witnesses, latest, latest.lead);
    present.add(name);
  }

  const { restartRule, frameworks } = planner.state;
  const needed = restartRule?.pointerName;
  const dialect =
    needed === undefined || present.has(needed) || present.has(restartRule?.fallbackPointer ?? '')
      ? undefined
      : (restartRule?.dialect ?? frameworks.dialectOf(needed, [...present]));
  const step = needed && dialect && writeStep(planner.state, needed, dialect, '', latest.lead);
  if (!step) return;
  planner.add({
    kind: 'repoint',
    summary: SUMMARIES.writePointer(needed, latest.lead.name),
    evidence: evidenceForResume(planner.state, latest),
    caution: CAUTIONS.absentPointer,
    names: [latest.lead.name],
    steps: [step],
    reliesOn: latest.entries,
  });
}

function planRepoint(planner: Planner, judged: JudgedPointer, latest: Version, witnesses: JudgedPointer[]): void {
  const { pointer, status, target } = judged;
  const newest = memberLike(latest, pointer);
  if (parentPath(newest.name) !== parentPath(pointer.name)) return;
  if (isBad(status)) {
    const isSaveWhole = target?.save && loadableVersion(target.save)?.entries.includes(target);
    // Only its spelling is wrong. It was edited by hand, so the checkpoint that it names was chosen on purpose.
    const kept = isTrusted(target) && isSaveWhole && witnesses.length === 0 ? target : undefined;
    const edited = isRecent(pointer.stamp?.modified, planner.state.clock);
    const caution = edited ? CAUTIONS.freshPointer : undefined;
    const fix = propose(planner, pointer.name, pointer, witnesses, kept ? undefined : latest, kept ?? newest, caution);
    const removal = pointer.reading.says === 'sibling' ? planner.fixThatRemoves(pointer.reading.target) : undefined;
    if (removal?.kind !== 'set-aside') return;
    if (fix) removal.together.push(fix.id);
    if (fix?.recommended) return;
    const why = fix ? fix.caution : CAUTIONS.cannotRepoint(pointer.name, newest.name);
    Object.assign(removal, {
      recommended: false,
      caution: caution ? CAUTIONS.namedByFresh(pointer.name) : why,
    });
    return;
  }
  if (!target || latest.entries.includes(target) || gapBetween(target, latest.counter) === 0) return;

  const promotion = latest.entries.map(({ name }) => planner.fixThatFills(name)).find((fix) => fix?.kind === 'promote');
  if (promotion || witnesses.length > 0) {
    const fix = propose(planner, pointer.name, pointer, witnesses, latest, newest);
    if (fix) promotion?.together.push(fix.id);
  } else if (judged.behind) {
    const caution = CAUTIONS.mayBeRollback(target.name);
    propose(planner, pointer.name, pointer, [], latest, newest, caution);
  }
}

/** Of a save's files, the one that the pointer is in the habit of naming. */
function memberLike({ entries, lead }: Version, { reading }: Pointer): Entry {
  const pattern = reading.says === 'nothing' ? undefined : parseName(reading.target).pattern;
  return entries.find(({ parsed }) => parsed.pattern === pattern) ?? lead;
}

function propose(
  planner: Planner,
  name: string,
  old: Pointer | undefined,
  witnesses: JudgedPointer[],
  version: Version | undefined,
  target: Entry,
  caution?: string,
): PlannedFix | undefined {
  const temps = witnesses.map(({ pointer }) => pointer);
  const model = temps[0] ?? old;
  const steps = model && repointSteps(planner.state, name, old, model, target);
  if (!steps) return undefined;
  const choice =
    version && witnesses.length === 0
      ? evidenceForResume(planner.state, version)
      : known(GROUNDS.namedBy(temps[0]?.name ?? name));
  return planner.add({
    kind: 'repoint',
    summary: SUMMARIES.repoint(name, nameWithProgress(target)),
    evidence: model.dialect.doubt?.(model.text, planner.state) ?? choice,
    caution,
    names: [name, ...temps.map((temp) => temp.name)],
    steps: [...steps, ...trashSteps(temps)],
    reliesOn: version?.entries ?? [target],
  });
}

/** Nothing if no pointer that names the target would be accepted by its loader. */
function writeStep(
  place: Place,
  to: string,
  dialect: PointerDialect,
  previous: string,
  target: Entry,
): Step | undefined {
  if (dialect.canName?.(target.name) === false) return undefined;
  if (!dialect.copyOf) return { does: 'write', to, text: dialect.spell(baseName(target.name), previous, place) };
  const stamp = target.checkpoint?.folder?.files?.get(dialect.copyOf)?.stamp;
  return stamp?.kind === 'file' ? { does: 'copy', name: `${target.name}/${dialect.copyOf}`, stamp, to } : undefined;
}

/** The new pointer is spelled as `model` is. Nothing if it cannot name the target. */
export function repointSteps(
  place: Place,
  name: string,
  old: Pointer | undefined,
  model: Pointer,
  target: Entry,
): Step[] | undefined {
  const step: Step | undefined =
    (old ?? model).stamp?.kind === 'link'
      ? { does: 'link', to: name, target: baseName(target.name) }
      : writeStep(place, name, model.dialect, model.text, target);
  return step && [...trashSteps([old]), step];
}
