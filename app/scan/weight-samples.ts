import pLimit from 'p-limit';
import { contentStampOf, holdingOfPart, type Artifact, type Checkpoint } from '../model/artifact';
import type { Sample } from '../model/facts';
import { childPath, compareNames } from '../model/files/paths';
import { sameStamp, type Stamp } from '../model/files/stamp';
import type { FormatName } from '../model/report';
import type { JudgeContext } from '../series/context';
import { unlessStorageError } from '../storage/errors';
import { judge, judgeWithSamples, type Judgement } from '../triage/judge';
import type { ReadCache } from './reads/read-cache';

const SAMPLES_IN_FLIGHT = 32;
/** About 30 MB. */
const MOST_REMEMBERED = 4000;

/** Reads the samples of weights that a judgement asks for, and remembers them while their files do not change. */
export class WeightSamples {
  private readonly remembered = new Map<string, { stamp: Stamp | undefined; sample: Sample | null }>();
  private readonly inFlight: ReturnType<typeof pLimit>;

  constructor(
    private readonly readCache: ReadCache,
    jobs = SAMPLES_IN_FLIGHT,
  ) {
    this.inFlight = pLimit(Math.min(jobs, SAMPLES_IN_FLIGHT));
  }

  /** Judges a folder again and again, until it has every sample that it wants. */
  async judge(folder: string, found: Artifact[], context: JudgeContext): Promise<Judgement> {
    let [artifacts, judgement] = [found, judge(found, context)];
    while (judgement.wanted.length > 0) {
      const samples = new Map(
        await Promise.all(judgement.wanted.map(async (one) => [one.name, await this.of(folder, one)] as const)),
      );
      artifacts = artifacts.map((one) => (samples.has(one.name) ? { ...one, sample: samples.get(one.name) } : one));
      judgement = judgement.mayRegroup ? judge(artifacts, context) : judgeWithSamples(judgement, samples, context);
    }
    return judgement;
  }

  async of(folder: string, checkpoint: Checkpoint): Promise<Sample | null> {
    const [path, stamp] = [childPath(folder, checkpoint.name), contentStampOf(checkpoint)];
    const known = this.remembered.get(path);
    if (known && sameStamp(known.stamp, stamp)) return known.sample;
    const sample = await this.inFlight(() => this.read(path, checkpoint)).catch(unlessStorageError);
    if (sample === undefined) return null;
    if (this.remembered.size >= MOST_REMEMBERED) this.remembered.clear();
    this.remembered.set(path, { stamp, sample });
    return sample;
  }

  /** A folder's weights are those of its first part that has any. Its count is that of its first optimizer. */
  private async read(path: string, { finding, folder }: Checkpoint): Promise<Sample | null> {
    if (finding.verdict !== 'whole') return null;
    if (!folder) return this.readFile(path, finding.format);
    const parts = folder.parts.filter(({ role }) => role === 'part').sort((a, b) => compareNames(a.name, b.name));
    const weights = parts.find(({ whole }) => whole?.facts?.parts?.includes('weights'));
    const optimizer = parts.find((part) => holdingOfPart(part) === 'optimizer');
    const [own, counted] = await Promise.all(
      [weights, optimizer].map(async (part) => part && this.readFile(childPath(path, part.name), part.whole?.format)),
    );
    return { matrices: own?.matrices ?? new Map(), optimizerStep: own?.optimizerStep ?? counted?.optimizerStep };
  }

  private async readFile(path: string, format: FormatName | undefined): Promise<Sample | null> {
    const { disk, frameworks } = this.readCache;
    return (
      (await disk.withFile(path, { brief: disk.isLocal }, (source) => frameworks.formats.sample(source, format))) ??
      null
    );
  }
}
