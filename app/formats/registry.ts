import { memoized } from '../model/collections';
import type { Sample } from '../model/facts';
import type { Source } from '../model/files/source';
import { crashing, isDamaged, type Finding } from '../model/finding';
import { ABILITIES, type Ability, type Depth, type FormatName } from '../model/report';
import { parseName } from '../names/name';
import { BlockReader } from './binary/block-reader';
import { LONG_ZERO_RUN, trailingZeros } from './binary/zeros';
import { inWindows, sampleByMap } from './facts/sample';
import type { Format, Head, NameClaim } from './format';
import { checkUnrecognised } from './unrecognised';
import { readDirectory, type ZipRecord } from './zip/directory';
import { parseLocalHeader, readLocalHeader, startsAsZip } from './zip/local-header';

const HEAD_BYTES = 4096;

/** For a file that the user has pointed at, whatever its name. */
const ANY_CHECKPOINT: NameClaim = { key: 'any', format: 'zip', acceptsPickle: true };
const FOLDER_ABILITIES: Ability[] = ['inspect', 'values'];

async function readHead(source: Source, claim: NameClaim | undefined): Promise<Head> {
  const bytes = source.peek?.(0, HEAD_BYTES) ?? (await source.read(0, HEAD_BYTES));
  const parsed = parseLocalHeader(bytes, 0);
  const isWhole = parsed ? parsed.dataOffset <= bytes.length : !startsAsZip(bytes);
  return { bytes, claim, firstRecord: isWhole ? parsed : await readLocalHeader(source, 0) };
}

async function readThrough(source: Source): Promise<void> {
  const chunks = new BlockReader(source).chunks(0, source.size);
  while (!(await chunks.next()).done);
}

function listAbilities(format: Format): Ability[] | undefined {
  const has = { inspect: 'contents' in format, values: format.values === true, salvage: 'salvage' in format };
  const abilities = ABILITIES.filter((ability) => has[ability]);
  return abilities.length > 0 ? abilities : undefined;
}

/** The formats that a session knows. Where two sniff one file as theirs, the earlier wins. */
export class FormatRegistry {
  private readonly byName: Map<FormatName | undefined, Format>;
  private readonly names: NonNullable<Format['names']>;
  private readonly abilities: Map<FormatName | undefined, Ability[] | undefined>;

  constructor(readonly all: readonly Format[]) {
    this.byName = new Map(all.map((format) => [format.name, format]));
    this.names = all.flatMap(({ names = [] }) => names);
    this.abilities = new Map(all.map((format) => [format.name, listAbilities(format)]));
    this.abilities.set('folder', FOLDER_ABILITIES);
  }

  /** Nothing for a name that does not say checkpoint. */
  readonly claimOf = memoized((name): NameClaim | undefined => {
    const claim = this.claimOfExtension(name);
    return claim?.sharedWith === 'anything' && !parseName(name).hasCheckpointStem ? undefined : claim;
  });

  /** The same, but `.bin` and the like count after any stem. */
  claimOfExtension(name: string): NameClaim | undefined {
    return this.names.find(({ pattern }) => pattern.test(name))?.claim;
  }

  /** Whether a job that loads one of these names could load a copy of the other under it. */
  areInterchangeable(a: string, b: string): boolean {
    const [first, second] = [a, b].map(this.claimOf).map((claim) => (claim?.acceptsPickle ? undefined : claim?.format));
    return first === second;
  }

  abilitiesOf(name: FormatName | undefined): Ability[] | undefined {
    return this.abilities.get(name);
  }

  named(name: FormatName | undefined): Format | undefined {
    return this.byName.get(name);
  }

  /** The format of a zip with these records. */
  archiveOf(records: ZipRecord[]): Format | undefined {
    return this.all.find(({ archive }) => archive?.holds(records));
  }

  /** Judges a file by its content. Nothing for a file that is no checkpoint. */
  async check(source: Source, claim: NameClaim | undefined, depth: Depth): Promise<Finding | undefined> {
    const head = await readHead(source, claim);
    const claimed = this.named(claim?.format);
    const format = this.sniff(head) ?? ((await claimed?.sniffFurther?.(source)) ? claimed : undefined);
    const finding = await (format?.check?.(source, head, depth, this) ?? checkUnrecognised(source, head, claimed));
    if (isDamaged(finding)) {
      if (finding.onLoad ?? finding.salvaged) return finding;
      const error = await this.named(finding.format ?? claim?.format)?.loaderError?.(finding, source, head);
      return error ? crashing(finding, error) : finding;
    }
    if (finding?.verdict !== 'whole' || finding.checksums) return finding;
    // With nothing to verify, reading every byte still shows that the storage can deliver them.
    if (depth === 'deep') await readThrough(source);
    const zeroed = source.size > LONG_ZERO_RUN && (await trailingZeros(source)) >= LONG_ZERO_RUN;
    return zeroed ? { ...finding, zeroed } : finding;
  }

  /** Nothing for a format whose weights cannot be reached. */
  async sample(file: Source, name: FormatName | undefined): Promise<Sample | undefined> {
    const [format, source] = [this.named(name), inWindows(file)];
    return format?.sample ? format.sample(source) : sampleByMap(source, await format?.contents?.(source));
  }

  /** The format of a file that has not been checked. A zip is known by its directory, if it still has one. */
  async identify(source: Source): Promise<Format | undefined> {
    const sniffed = this.sniff(await readHead(source, ANY_CHECKPOINT));
    if (!sniffed) for (const format of this.all) if (await format.sniffFurther?.(source)) return format;
    const directory = sniffed?.archive && (await readDirectory(source));
    return directory?.outcome === 'found' ? this.archiveOf(directory.records) : sniffed;
  }

  private sniff(head: Head): Format | undefined {
    for (const format of this.all) if (format.sniff?.(head)) return format;
    return undefined;
  }
}
