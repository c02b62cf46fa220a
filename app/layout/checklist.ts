import { checkpointReader, looseReader, UNNAMED_READER, type Reader } from '../formats/reader';
import type { FormatRegistry } from '../formats/registry';
import { TORCH_CLAIM } from '../formats/torch';
import type { Leftover, RestartRule } from '../model/artifact';
import type { Guessed } from '../model/evidence';
import { holdsTrainingState, type Facts } from '../model/facts';
import { baseName, childPath, compareNames, parentPath, ROOT } from '../model/files/paths';
import type { EntryKind, Stamp } from '../model/files/stamp';
import { corrupt, crashing, inUnknownFormat, torn, type Damaged, type Finding } from '../model/finding';
import type { Warning } from '../model/report';
import { listOf } from '../text/wording';
import { isSidePath } from './file-kinds';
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
  isIndexed?: boolean;
}

/** A layout that can also be one subfolder of a larger save. */
export interface NestedLayout {
  recognises(shape: Shape): boolean;
  inspect(checklist: Checklist, folder: string): Promise<unknown>;
}

interface Expectation {
  /** Why the part should be there, as the rest of "Not there: …". */
  why: string;
  /** What the loader does without it. By default, it fails to open it. */
  onLoad?: Damaged['onLoad'];
  /** An index names it. */
  isIndexed?: boolean;
  /** What to call it, if its name is only a hash. */
  noun?: string;
}

/**
 * The parts that a framework's loader needs from a folder checkpoint, each with its finding, and faults of the whole.
 */
export class Checklist {
  restartRule?: RestartRule;
  /** What the layout knows better than the parts do. */
  facts: Facts = {};
  /** The counters in the small files beside its weights. */
  stateFiles: Facts[] = [];
  readonly warnings: Warning[] = [];
  readonly notes: string[] = [];
  uploadsRun?: boolean;
  isLearned?: boolean;
  optional?: RegExp;
  results?: string[];
  dataBecause?: string;
  loadedFile?: string;
  doubt?: Guessed;
  /** Why it should not be moved unasked, though it is damaged. */
  evidence?: Guessed;
  isCommitted?: boolean;
  isConversion?: boolean;
  /** Its other files are not worth listing. */
  holdsNothingElse?: boolean;
  hasUnreadParts?: boolean;
  marker?: { name: string; stamp: Stamp };
  readonly parts = new Map<string, CheckedPart>();
  /** Damage that no single part shows. The first goes before any part's. */
  readonly faults: Damaged[] = [];

  constructor(
    readonly tree: Tree,
    /** The name that a job loads. */
    readonly name: string,
    /** As its name says, unless its layout knows better. */
    public leftover: Leftover | undefined,
    readonly formats: FormatRegistry,
    readonly nestedLayouts: readonly NestedLayout[],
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
    const { why, onLoad, noun, isIndexed } = expectation;
    if (this.has(path)) return this.check(path, reader, true, expectation);
    const absence = crashing(torn(`Not there: ${why}`), `FileNotFoundError: ${baseName(path)}`);
    const finding = onLoad ? { ...absence, onLoad } : absence;
    this.parts.set(path, { path, finding, absent: true, needed: true, reader, noun, isIndexed });
    return undefined;
  }

  /** Checks a part if it is there. */
  async check<Data>(
    path: string,
    reader: Reader<Data>,
    needed = true,
    { noun, isIndexed }: Partial<Expectation> = {},
  ): Promise<Data | undefined> {
    if (!this.has(path)) return undefined;
    // The place is taken first, so that parts stand in the order in which they were asked for.
    const unknown = corrupt('It is in no format that its loader reads.');
    const part: CheckedPart = { path, finding: unknown, absent: false, needed, reader, noun, isIndexed };
    this.parts.set(path, part);
    const { finding, data } = await this.tree.read(path, reader);
    const isForeign = finding?.verdict === 'unreadable' && finding.isForeign;
    if (finding && (needed || !isForeign)) part.finding = finding;
    else if (!needed) this.parts.delete(path);
    return data;
  }

  /** Checks a tensor file that must be there. */
  async needTensors(path: string, expectation: Expectation): Promise<void> {
    await this.need(path, this.tensorReader(path), expectation);
  }

  /** Checks a file that may be in a format of someone's own. It becomes a part only if we know its format. */
  async checkIfKnown(path: string): Promise<void> {
    const claim = this.formats.claimOf(baseName(path));
    await this.needIfFound(path, claim ? checkpointReader(claim) : UNNAMED_READER);
  }

  /** Checks a file that becomes a part only if the reader has something to say of it, as of a JSON file that is cut. */
  async needIfFound(path: string, reader: Reader<unknown>): Promise<void> {
    await this.check(path, reader, false);
    const part = this.parts.get(path);
    if (part) part.needed = true;
  }

  /** Checks a file whose name says nothing. It is needed if it holds training state, or is too cut to tell. */
  async checkByContent(path: string): Promise<void> {
    if (this.tree.entries.get(path)?.content.size === 0) return;
    await this.check(path, looseReader(baseName(path), this.formats), false);
    const part = this.parts.get(path);
    if (!part) return;
    const { finding } = part;
    const isCut = finding.verdict === 'torn' && finding.format === 'torch' && !finding.facts.parts && !isSidePath(path);
    part.needed = isCut || ('facts' in finding && holdsTrainingState(finding.facts));
    // Zeros or a web page are no damage to a file that may be anything.
    if (finding.verdict !== 'unreadable' && finding.format === undefined) this.parts.delete(path);
  }

  /** Says that the folder's weights are all in these files, which we cannot read. */
  markForeign(paths: string[]): void {
    for (const path of paths)
      this.parts.set(path, { path, finding: inUnknownFormat(), absent: false, needed: true, reader: UNNAMED_READER });
  }

  /** Says that these files, beside the parts that were checked, are in a format that we cannot read. */
  leaveUnread(paths: string[]): void {
    this.hasUnreadParts = true;
    this.notes.push(`${listOf(paths, 2)} could not be read: this tool does not know the format.`);
  }

  /** Says that the loader goes on without these parts, so that damage to them does not tear the folder. */
  makeOptional(paths: string[]): void {
    for (const part of paths.map((path) => this.parts.get(path))) {
      if (part?.absent) this.parts.delete(part.path);
      else if (part) part.needed = false;
    }
  }

  /** Checks tensor files that are there. */
  async checkAll(paths: string[]): Promise<void> {
    await Promise.all(paths.map((path) => this.check(path, this.tensorReader(path))));
  }

  /** The same for files that the loader does not open. */
  async checkOptional(paths: string[]): Promise<void> {
    await Promise.all(paths.map((path) => this.check(path, this.tensorReader(path), false)));
  }

  /** The layout says that the file holds tensors, so it is PyTorch's unless its name says another format. */
  private tensorReader(path: string): Reader {
    const claim = this.formats.claimOf(baseName(path));
    return checkpointReader(claim && !claim.acceptsPickle ? claim : TORCH_CLAIM);
  }
}
