import { checkpointReader, type Reader } from '../formats/reader';
import type { FormatRegistry } from '../formats/registry';
import { TORCH_CLAIM } from '../formats/torch';
import type { Leftover, RestartRule } from '../model/artifact';
import { corrupt, crashing, torn, type Contents, type Damaged, type Finding } from '../model/finding';
import { baseName, childPath, compareNames, parentPath, ROOT } from '../model/paths';
import type { Warning } from '../model/report';
import type { EntryKind, Stamp } from '../model/stamp';
import { toShape, type Shape } from './shape';
import type { Tree } from './tree';

export interface CheckedPart {
  path: string;
  /** For an absent part, why it should be there. */
  finding: Finding;
  absent: boolean;
  /** Whether the checkpoint is lost without it. */
  needed: boolean;
  reader: Reader<unknown>;
  noun?: string;
}

interface Expectation {
  /** Why the part should be there, as the rest of "Not there: …". */
  why: string;
  /** What the loader does without it. By default, it fails to open it. */
  onLoad?: Damaged['onLoad'];
  /** What to call it, if its name is only a hash. */
  noun?: string;
}

/**
 * The parts that a framework's loader needs from a folder checkpoint, each with its finding, and faults of the whole.
 */
export class Checklist {
  restartRule?: RestartRule;
  /** What the layout knows better than the parts do. */
  contents: Contents = {};
  readonly warnings: Warning[] = [];
  readonly notes: string[] = [];
  uploadsRun?: boolean;
  marker?: { name: string; stamp: Stamp };
  readonly parts = new Map<string, CheckedPart>();
  /** Damage that no single part shows. The first goes before any part's. */
  readonly faults: Damaged[] = [];

  constructor(
    readonly tree: Tree,
    /** The name that a job loads. */
    readonly name: string,
    readonly leftover: Leftover | undefined,
    readonly formats: FormatRegistry,
  ) {}

  has(path: string): boolean {
    return this.tree.entries.has(path);
  }

  shapeOf(folder: string): Shape {
    const entries = new Map<string, EntryKind>();
    for (const [path, { content }] of this.tree.entries) {
      if (parentPath(path) === folder) entries.set(baseName(path), content.kind);
    }
    return toShape(folder === ROOT ? this.name : baseName(folder), entries);
  }

  /** The paths in `folder` whose names match. */
  matching(pattern: RegExp, folder = ROOT): string[] {
    const names = [...this.shapeOf(folder).entries.keys()].filter((name) => pattern.test(name));
    return names.sort(compareNames).map((name) => childPath(folder, name));
  }

  /** Checks a part that must be there. */
  async need<Data>(path: string, reader: Reader<Data>, expectation: Expectation): Promise<Data | undefined> {
    const { why, onLoad, noun } = expectation;
    if (this.has(path)) return this.check(path, reader, true, noun);
    const absence = crashing(torn(`Not there: ${why}`), `FileNotFoundError: ${baseName(path)}`);
    this.parts.set(path, {
      path,
      finding: onLoad ? { ...absence, onLoad } : absence,
      absent: true,
      needed: true,
      reader,
      noun,
    });
    return undefined;
  }

  /** Checks a part if it is there. */
  async check<Data>(path: string, reader: Reader<Data>, needed = true, noun?: string): Promise<Data | undefined> {
    if (!this.has(path)) return undefined;
    // The place is taken first, so that parts stand in the order in which they were asked for.
    const part: CheckedPart = {
      path,
      finding: corrupt('It is in no format that its loader reads.'),
      absent: false,
      needed,
      reader,
      noun,
    };
    this.parts.set(path, part);
    const { finding, data } = await this.tree.read(path, reader);
    if (finding) part.finding = finding;
    else if (!needed) this.parts.delete(path);
    return data;
  }

  /** Checks a tensor file that must be there. */
  async needTensors(path: string, expectation: Expectation): Promise<void> {
    await this.need(path, this.tensorReader(path), expectation);
  }

  /** Checks tensor files that are there. */
  async checkAll(paths: string[]): Promise<void> {
    await Promise.all(paths.map((path) => this.check(path, this.tensorReader(path))));
  }

  /** The layout says that the file holds tensors, so it is PyTorch's unless its name says another format. */
  private tensorReader(path: string): Reader {
    const claim = this.formats.claimOf(baseName(path));
    return checkpointReader(claim && !claim.acceptsPickle ? claim : TORCH_CLAIM);
  }
}
