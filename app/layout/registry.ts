import type { Reader } from '../formats/reader';
import type { FormatRegistry } from '../formats/registry';
import type { AuxiliaryVerdict, Leftover, RestartRule } from '../model/artifact';
import { allOf, isDefined, memoized } from '../model/collections';
import { baseName, parentPath } from '../model/files/paths';
import type { FormatName } from '../model/report';
import { CONFIG_FILE } from '../model/run-config';
import { parseName, withoutExtension } from '../names/name';
import type { NestedLayout } from './checklist';
import { mayBeCheckpoint } from './file-kinds';
import {
  MESSAGE_RANKS,
  type BestRecord,
  type Dialect,
  type FolderLayout,
  type Framework,
  type HashList,
  type LoaderMessage,
  type ReadSibling,
  type RunFiles,
  type SaveRecord,
  type Sharding,
  type StoreLayout,
} from './framework';

/** The frameworks that a session knows, with its formats. Where two frameworks answer, the earlier wins. */
export class FrameworkRegistry {
  readonly folderLayouts: FolderLayout[];
  readonly nestedLayouts: NestedLayout[];
  /** The most telling first. */
  readonly messages: LoaderMessage[];
  private readonly parts = new Map<keyof Framework, unknown[]>();

  constructor(
    private readonly all: readonly Framework[],
    readonly formats: FormatRegistry,
  ) {
    this.folderLayouts = this.each('folder');
    this.nestedLayouts = this.each('nested');
    const messages = all.flatMap(({ messages = [] }) => messages);
    this.messages = MESSAGE_RANKS.flatMap((rank) => messages.filter((message) => message.rank === rank));
  }

  dialectOf(name: string, siblings: readonly string[]): Dialect | undefined {
    return this.firstAnswer('pointer', (pointer) => pointer(name, siblings, this.formats));
  }

  restartRuleOfFiles(run: RunFiles): RestartRule | undefined {
    return this.firstAnswer('restartRuleOf', (ruleOf) => ruleOf(run));
  }

  absentFromRun(run: RunFiles): ReturnType<NonNullable<Framework['absentFromRun']>> {
    return this.firstAnswer('absentFromRun', (findAbsent) => findAbsent(run));
  }

  savesAmong(names: readonly string[]): ((name: string) => string | undefined) | undefined {
    return this.firstAnswer('savesAmong', (findSaves) => findSaves(names));
  }

  absentFiles(names: readonly string[], formatOf: (name: string) => FormatName | undefined): string[] {
    return allOf(this.each('absentFiles'), (findAbsent) => findAbsent(names, formatOf));
  }

  companionReader(name: string, siblings: readonly string[]): Reader | undefined {
    return this.firstAnswer('companionReader', (readerOf) => readerOf(name, siblings));
  }

  readerBeside(name: string, read: ReadSibling): Promise<Reader> | undefined {
    return this.firstAnswer('readerBeside', (readerOf) => readerOf(name, read));
  }

  storeOf(names: ReadonlySet<string>): StoreLayout | undefined {
    return this.each('store').find((store) => store.recognises(names));
  }

  /** Why a file in this folder is no checkpoint, as a clause. */
  whyNoRunsIn(location: string): string | undefined {
    return this.each('noRunsIn').find(({ pattern }) => pattern.test(location))?.because;
  }

  /** The shards among these paths: the first folder that has any, and its framework's words for them. */
  findShards(paths: string[]): { folder: string; sharding: Sharding } | undefined {
    // A save that keeps its optimizer's shards apart has its weights in the other folder.
    const ofWeightsFirst = paths.toSorted(
      (a, b) => Number(/optim\w*\/[^/]*$/.test(a)) - Number(/optim\w*\/[^/]*$/.test(b)),
    );
    for (const path of ofWeightsFirst) {
      const sharding = this.each('sharding').find(({ file }) => file.test(baseName(path)));
      if (sharding) return { folder: parentPath(path), sharding };
    }
    return undefined;
  }

  get hashLists(): HashList[] {
    return this.each('hashList');
  }

  get bestRecords(): BestRecord[] {
    return this.each('bestRecord');
  }

  /** The records among these names that a restart cannot do without. */
  neededRecords(names: Pick<ReadonlySet<string>, 'has'>): SaveRecord[] {
    return this.each('record').filter(({ name, errorWithout }) => errorWithout !== undefined && names.has(name));
  }

  recordNamed(name: string): SaveRecord | undefined {
    return this.each('record').find((record) => record.name === name);
  }

  hashInName(location: string): string | undefined {
    return this.firstAnswer('hashInName', (hashOf) => hashOf(location));
  }

  showsRun(subfolder: string): boolean {
    return this.each('savesOfRun').some((pattern) => pattern.test(subfolder));
  }

  barsTrash(names: Iterable<string>): boolean {
    return [...names].some((name) => this.all.some((framework) => framework.barsTrash?.(name)));
  }

  /** The names that could mark a folder of this name as unfinished. */
  markersOf(folder: string): string[] {
    return this.folderLayouts.map((layout) => layout.markerOf?.(folder)).filter(isDefined);
  }

  /** "3", or "3.1" on a grid of ranks. For a sharded model, the shard's number. */
  rankOf(path: string): string | undefined {
    const match = this.firstAnswer(
      'ranks',
      (ranks) => ranks.map((pattern) => pattern.exec(path)).find(Boolean) ?? undefined,
    );
    return match
      ?.slice(1)
      .filter(Boolean)
      .map(Number)
      .join('.')
      .replace(/(\.0)+$/, '');
  }

  leftoverOf(name: string, siblings: readonly string[] = []): Leftover | undefined {
    const leftover = this.leftoverByName(name);
    const hasLike = (one: string): boolean =>
      siblings.some((other) => other !== name && parseName(other).pattern === parseName(one).pattern);
    // A job renames each temp file before it writes the next, so a line of them with no such result is an experiment.
    if (leftover?.isDoubtful && hasLike(name) && !hasLike(leftover.of)) return undefined;
    if (!leftover || parseName(leftover.of).extension || siblings.includes(leftover.of)) return leftover;
    // `step_300.tmp` beside `step_200.pt`: the script swaps the extension instead of adding one.
    const { pattern } = parseName(leftover.of);
    const model = siblings.find(
      (other) => this.formats.claimOf(other) && parseName(withoutExtension(other)).pattern === pattern,
    );
    return model ? { ...leftover, of: leftover.of + parseName(model).extension } : leftover;
  }

  /** The name that a job loads: for a temp file or a backup, the one that it stands for. */
  loadedNameOf(name: string): string {
    return this.leftoverOf(name)?.of ?? name;
  }

  /** Whether a file of this name could ever appear in the report. */
  isOfInterest(name: string, siblings: readonly string[] = []): boolean {
    return (
      this.isWorthOpening(name) ||
      (this.dialectOf(this.loadedNameOf(name), siblings) ?? this.companionReader(name, siblings)) !== undefined
    );
  }

  /** Whether a change to a file of this name could alter a verdict. */
  isWatched(name: string): boolean {
    return (
      name === CONFIG_FILE ||
      this.isOfInterest(name) ||
      this.all.some(({ watches }) => watches?.test(this.loadedNameOf(name)))
    );
  }

  /** `location` is absolute, with `/`. */
  namesAuxiliaryFile(location: string): boolean {
    return this.each('auxiliary').some(({ path }) => path?.test(location));
  }

  /** Reads a file of no known type, at an absolute path with `/`. */
  auxiliaryReader(location: string): Reader<AuxiliaryVerdict> {
    const layouts = this.each('auxiliary').filter(({ path }) => path?.test(location) ?? true);
    return {
      key: `auxiliary ${layouts.length}`,
      async read(source) {
        for (const layout of layouts) {
          const data = await layout.inspect(source);
          if (data) return { data };
        }
        return {};
      },
    };
  }

  private readonly leftoverByName = memoized((name) =>
    this.firstAnswer('leftover', (leftover) => leftover(name, this.formats)),
  );

  private readonly isWorthOpening = memoized(
    (name) =>
      [name, this.loadedNameOf(name)].every((one) => mayBeCheckpoint(one, this.formats)) ||
      this.namesAuxiliaryFile(`/${name}`),
  );

  /** One part of every framework that has it. The lists are kept, since every file and folder is put to them. */
  private each<Key extends keyof Framework>(key: Key): NonNullable<Framework[Key]>[] {
    const parts = this.parts.get(key) ?? this.all.map((framework) => framework[key]).filter(isDefined);
    this.parts.set(key, parts);
    return parts as NonNullable<Framework[Key]>[];
  }

  private firstAnswer<Key extends keyof Framework, T>(
    key: Key,
    ask: (part: NonNullable<Framework[Key]>) => T | undefined,
  ): T | undefined {
    for (const part of this.each(key)) {
      const answer = ask(part);
      if (answer !== undefined) return answer;
    }
    return undefined;
  }
}
