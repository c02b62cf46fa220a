import { createHash } from 'node:crypto';
import { isDefined, sumOf } from '../../collections';
import type { Artifact } from '../../layouts/artifact';
import type { Fix, FixKind } from '../../report';
import type { Stamp } from '../../storage/stamp';
import { childPath } from '../../text/paths';
import type { Entry } from '../entries';
import { judge, type Judgement } from '../judge';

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

export interface PlannedFix extends Fix {
  folder: string;
  steps: Step[];
  reliesOn: Reliance[];
}

export interface Proposal {
  kind: FixKind;
  summary: string;
  /** With one, the fix is only offered. */
  caution?: string;
  names: string[];
  steps: Step[];
  reliesOn?: Entry[];
}

/** The order in which fixes are applied. A pointer moves before its old target goes, so that it never dangles. */
const ORDER: FixKind[] = ['restore', 'promote', 'replace', 'repoint', 'set-aside', 'delete'];

export function trashSteps(artifacts: (Artifact | undefined)[]): Step[] {
  return artifacts.flatMap((artifact) =>
    artifact?.stamp ? [{ does: 'trash', name: artifact.name, stamp: artifact.stamp }] : [],
  );
}

/** Collects a folder's fixes, and keeps track of what the folder will look like after the recommended ones. */
export class Planner {
  /** The folder after the fixes that have been settled so far. */
  state: Judgement;
  private readonly fixes: PlannedFix[] = [];
  private settled = 0;
  /** For each name that a settled fix fills: that fix, and the name that the content has now. */
  private readonly filled = new Map<string, { fix: PlannedFix; origin: string }>();

  constructor(
    private readonly folder: string,
    readonly before: Judgement,
  ) {
    this.state = before;
  }

  add({ kind, summary, caution, names, steps, reliesOn = [] }: Proposal): PlannedFix {
    const origin = (name: string): string => this.filled.get(name)?.origin ?? name;
    const reliances = reliesOn.flatMap(({ name, checkpoint }) =>
      checkpoint?.stamp ? [{ name: origin(name), stamp: checkpoint.stamp }] : [],
    );
    const touched = [
      ...reliesOn.map(({ name }) => name),
      ...steps.flatMap((step) => ('name' in step ? [step.name] : [])),
    ];
    const fix: PlannedFix = {
      id: createHash('sha256')
        .update(JSON.stringify([this.folder, kind, steps, reliances]))
        .digest('hex')
        .slice(0, 16),
      kind,
      recommended: caution === undefined,
      items: names.filter((name) => this.isListed(name)).map((name) => childPath(this.folder, name)),
      summary,
      caution,
      bytes: sumOf(steps, (step) => (step.does === 'trash' ? step.stamp.size : 0)),
      together: [...new Set(touched.map((name) => this.fixThatFills(name)?.id).filter(isDefined))],
      folder: this.folder,
      steps,
      reliesOn: reliances,
    };
    this.fixes.push(fix);
    return fix;
  }

  fixThatFills(name: string): PlannedFix | undefined {
    return this.filled.get(name)?.fix;
  }

  fixThatRemoves(name: string): PlannedFix | undefined {
    return this.fixes.find(
      ({ recommended, steps }) => recommended && steps.some((step) => step.does === 'trash' && step.name === name),
    );
  }

  /** Judges the folder again as the recommended fixes so far will leave it. */
  settle(): void {
    const fresh = this.fixes.slice(this.settled).filter(({ recommended }) => recommended);
    this.settled = this.fixes.length;
    if (fresh.length === 0) return;
    const artifacts = new Map(this.state.artifacts.map((artifact) => [artifact.name, artifact]));
    for (const fix of fresh) {
      for (const step of fix.steps) {
        if (step.does === 'write' || step.does === 'link') continue;
        const artifact = artifacts.get(step.name);
        if (step.does !== 'copy') artifacts.delete(step.name);
        if (step.does === 'trash' || !artifact) continue;
        artifacts.set(step.to, { ...artifact, name: step.to, leftover: undefined });
        this.filled.set(step.to, { fix, origin: this.filled.get(step.name)?.origin ?? step.name });
      }
    }
    this.state = judge([...artifacts.values()], this.state.clock);
  }

  finish(): PlannedFix[] {
    return this.fixes.toSorted((a, b) => ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind));
  }

  private isListed(name: string): boolean {
    return this.before.entries.has(name) || this.before.pointers.some(({ pointer }) => pointer.name === name);
  }
}
