import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import type { Artifact } from '../../model/artifact';
import { isDefined, sumOf } from '../../model/collections';
import { type Evidence, type Guessed, type Known } from '../../model/evidence';
import { childPath, parentPath, ROOT } from '../../model/files/paths';
import { freedBy, withoutSpace, type Stamp } from '../../model/files/stamp';
import type { Meant } from '../../model/notes';
import { FIX_KINDS, type EventKind, type Fix, type FixKind } from '../../model/report';
import { CAUTIONS, forGood, takesSalvage, toTrash, type Summary } from '../../text/verdict/fixes';
import { capitalised, sentences } from '../../text/wording';
import { divergenceIn } from '../divergence';
import { judge, type Judgement } from '../judge';
import { findDoubtedDamage } from './doubted-damage';

/** Names are in the fix's folder, as they will be when the step's turn comes. */
export type Step =
  | { does: 'trash'; name: string; stamp: Stamp }
  | { does: 'rename'; name: string; stamp: Stamp; to: string }
  | { does: 'copy'; name: string; stamp: Stamp; to: string }
  | { does: 'write'; to: string; text: string }
  | { does: 'link'; to: string; target: string };

/** A file, under the name that it has now, that must pass the deep check and stay unchanged. */
export interface Reliance {
  name: string;
  stamp: Stamp;
}

/** Only what is known can be recommended. */
type Advice = { recommended: true; evidence: Known } | { recommended: false; evidence: Evidence };

export type PlannedFix = Fix &
  Advice & {
    steps: Step[];
    reliesOn: Reliance[];
    /** What it removes is meant to be gone, so a `SHA256SUMS` should no longer name it. */
    dropsSums?: boolean;
  } & Pick<Proposal, 'sibling' | 'meant'>;

function adviceFor(evidence: Evidence, caution: string | undefined): Advice {
  return evidence.basis === 'known' && caution === undefined
    ? { recommended: true, evidence }
    : { recommended: false, evidence };
}

export interface Proposal {
  kind: FixKind;
  summary: Summary;
  /** What the fix rests on. If that is a guess, the fix is only offered. */
  evidence: Evidence;
  /** With a caution, the fix is only offered too. */
  caution?: string;
  names: string[];
  steps: Step[];
  reliesOn?: { name: string }[];
  /** What a folder checkpoint becomes through steps inside it. */
  yields?: Artifact;
  event?: EventKind;
  /** The new folder beside the run's that its steps move files into. */
  sibling?: string;
  /** What it puts on record. */
  meant?: Meant;
}

export const empties = (step: Step): step is Extract<Step, { does: 'trash' | 'rename' }> =>
  step.does === 'trash' || step.does === 'rename';

export function trashSteps(artifacts: (Artifact | undefined)[]): Step[] {
  return artifacts.flatMap((artifact): Step[] =>
    artifact?.stamp
      ? [
          { does: 'trash', name: artifact.name, stamp: artifact.stamp },
          // A marker goes after its folder, so that the folder is never there unmarked.
          ...trashSteps([artifact.kind === 'checkpoint' ? artifact.folder?.marker : undefined]),
        ]
      : [],
  );
}

/** Collects a folder's fixes, and keeps track of what the folder will look like after the recommended ones. */
export class Planner {
  /** The folder after the fixes that have been settled so far. */
  state: Judgement;
  private readonly fixes: PlannedFix[] = [];
  private settled = 0;
  private readonly removals = new Map<string, PlannedFix>();
  private readonly yielded = new Map<PlannedFix, Artifact>();
  /** Every name that the report lists. */
  private readonly stamps: Map<string, Stamp | undefined>;
  /** For each name that a settled fix fills: that fix, and the name that the content has now. */
  private readonly filled = new Map<string, { fix: PlannedFix; origin: string }>();

  private readonly doubted: Map<string, Guessed>;

  constructor(
    private readonly folder: string,
    readonly before: Judgement,
  ) {
    this.state = before;
    this.doubted = findDoubtedDamage(before);
    this.stamps = new Map([
      ...[...before.entries.values()].map(({ name, checkpoint }) => [name, checkpoint?.stamp] as const),
      ...before.pointers.map(({ pointer }) => [pointer.name, pointer.stamp] as const),
      ...before.auxiliary.map(({ name, auxiliary }) => [name, auxiliary.stamp] as const),
    ]);
  }

  add({ kind, summary, evidence: given, names, steps, reliesOn = [], yields, ...proposal }: Proposal): PlannedFix {
    const { event, sibling, meant } = proposal;
    const dangling =
      (proposal.caution === undefined || event !== undefined || kind === 'roll-back') && this.describeDangling(steps);
    const caution = sentences(proposal.caution ?? this.describeDivergence(reliesOn), dangling) || undefined;
    const doubts = steps.flatMap((step) => ('name' in step && this.doubted.get(this.topOf(step.name))) || []);
    const evidence = doubts[0] ?? given;
    const reliances = reliesOn.flatMap(({ name }) => {
      const origin = this.originOf(name);
      const stamp = this.stamps.get(origin);
      return stamp ? [{ name: origin, stamp }] : [];
    });
    const touched = [
      ...reliesOn.map(({ name }) => name),
      ...steps.flatMap((step) => ('name' in step ? [step.name] : [])),
    ];
    const salvages = this.describeSalvagesIn(steps);
    const [usual, withoutTrash] = [toTrash, forGood].map((remove) =>
      sentences(typeof summary === 'string' ? summary : capitalised(summary(remove)), salvages),
    ) as [string, string];
    const fix: PlannedFix = {
      id: createHash('sha256')
        .update(JSON.stringify([this.folder, kind, steps, reliances, ...(meant ? [meant] : [])], withoutSpace))
        .digest('hex')
        .slice(0, 16),
      kind,
      event,
      folder: this.folder,
      ...adviceFor(evidence, caution),
      items: names
        .map((name) => this.listedName(name))
        .filter(isDefined)
        .map((name) => childPath(this.folder, name)),
      summary: usual,
      summaryForGood: withoutTrash === usual ? undefined : withoutTrash,
      caution: caution ?? (evidence.basis === 'guessed' ? evidence.why : undefined),
      bytes: sumOf(steps, (step) => (step.does === 'trash' ? step.stamp.size : 0)),
      diskBytes: sumOf(steps, (step) => (step.does === 'trash' ? freedBy(step.stamp) : 0)),
      fills: steps.flatMap((step) => ('to' in step ? posix.join(this.folder, step.to) : [])),
      together: [...new Set(touched.map((name) => this.fixThatFills(this.topOf(name))?.id).filter(isDefined))],
      steps,
      reliesOn: reliances,
      ...(sibling && { sibling, dropsSums: true }),
      meant,
    };
    this.fixes.push(fix);
    for (const step of steps) if (fix.recommended && step.does === 'trash') this.removals.set(step.name, fix);
    if (yields) this.yielded.set(fix, yields);
    return fix;
  }

  fixThatFills(name: string): PlannedFix | undefined {
    return this.filled.get(name)?.fix;
  }

  fixThatRemoves(name: string): PlannedFix | undefined {
    return this.removals.get(name);
  }

  /** Judges the folder again as the recommended fixes so far will leave it. */
  settle(): void {
    const fresh = this.fixes.slice(this.settled).filter(({ recommended }) => recommended);
    this.settled = this.fixes.length;
    if (fresh.length === 0) return;
    const artifacts = new Map(this.state.artifacts.map((artifact) => [artifact.name, artifact]));
    for (const fix of fresh) {
      const yielded = this.yielded.get(fix);
      if (yielded) {
        artifacts.set(yielded.name, yielded);
        this.filled.set(yielded.name, { fix, origin: yielded.name });
      }
      for (const step of fix.steps) {
        if (step.does === 'write' || step.does === 'link') continue;
        const artifact = artifacts.get(step.name);
        if (step.does !== 'copy') artifacts.delete(step.name);
        if (step.does === 'trash' || !artifact) continue;
        artifacts.set(step.to, { ...artifact, name: step.to, leftover: undefined });
        this.filled.set(step.to, { fix, origin: this.filled.get(step.name)?.origin ?? step.name });
      }
    }
    this.state = judge([...artifacts.values()], this.state);
  }

  finish(): PlannedFix[] {
    return this.fixes.toSorted((a, b) => FIX_KINDS.indexOf(a.kind) - FIX_KINDS.indexOf(b.kind));
  }

  /** What the user has salvaged into a folder checkpoint would go with it. */
  private describeSalvagesIn(steps: Step[]): string | undefined {
    const paths = steps.flatMap((step) => {
      const parts = step.does === 'trash' ? this.before.entries.get(step.name)?.checkpoint?.folder?.parts : undefined;
      const salvages = parts?.filter(({ role, leftover }) => role === 'salvage' || leftover?.isSalvage) ?? [];
      return salvages.map(({ name }) => `${'name' in step ? step.name : ''}/${name}`);
    });
    return paths.length > 0 ? takesSalvage(paths) : undefined;
  }

  /** What a name in a fix belongs to: itself, or the folder checkpoint that it lies in. */
  private topOf(name: string): string {
    let top = name;
    while (top !== ROOT && !this.state.entries.has(top) && !this.before.entries.has(top)) top = parentPath(top);
    return top === ROOT ? name : top;
  }

  /** A fix that leans on a save that has diverged would turn a loud failure into a silent one, or drop a sound backup. */
  private describeDivergence(reliesOn: { name: string }[]): string | undefined {
    const since = divergenceIn(this.before)?.since ?? [];
    const leaned = reliesOn.find(
      ({ name }) => this.before.entries.get(this.originOf(name))?.rank === since.at(-1)?.counter.rank,
    );
    return since.length > 0 && leaned ? CAUTIONS.leansOnDiverged(leaned.name) : undefined;
  }

  /** A name that is emptied and not filled again would leave whatever refers to it naming nothing. */
  private describeDangling(steps: Step[]): string | undefined {
    const isFilled = (name: string): boolean => steps.some((step) => 'to' in step && step.to === name);
    for (const step of steps) {
      const referrer = empties(step) && !isFilled(step.name) && this.before.referrerOf?.(step.name);
      if (referrer) return CAUTIONS.dangles(referrer, step.name);
    }
    return undefined;
  }

  /** The name that the content of `name` has before any fix. */
  private originOf(name: string): string {
    const top = this.topOf(name);
    return (this.filled.get(top)?.origin ?? top) + name.slice(top.length);
  }

  private listedName(name: string): string | undefined {
    return [name, this.originOf(name)].find((one) => this.stamps.has(one));
  }
}

/** Whether moving it would move a file that some process holds open. */
export function isPinned(artifact: Artifact | undefined): boolean {
  return artifact?.kind === 'checkpoint' && artifact.folder?.pinned === true;
}
