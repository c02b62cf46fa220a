import type { FormatRegistry } from '../formats/registry';
import { matchesGlob } from '../layout/globs';
import { verdictOf, type Artifact, type Checkpoint } from '../model/artifact';
import { holdingOf, holdsWeights, type Holding } from '../model/facts';
import type { Stamp } from '../model/files/stamp';
import type { Finding } from '../model/finding';
import type { Item } from '../model/report';
import { CONFIG_FILE } from '../model/run-config';
import { compareNumbers, isNumbered, parseName, type Name, blankDigits } from '../names/name';
import { asIsoTime } from '../text/wording';
import type { JudgeContext } from './context';

/** Tells checkpoints from what else is saved with `torch.save`: samples, features, configs, and a download cache's files. */

const NO_MODEL = 'it holds no model or optimizer';
const reasonFor = (why: string): string => `Whole, and no checkpoint: ${why}.`;
const [SAMPLE_REASON, NO_WARNINGS] = [reasonFor(NO_MODEL), []];

const holdingIn = ({ finding }: Pick<Checkpoint, 'finding'>): Holding | undefined =>
  'facts' in finding ? holdingOf(finding.facts) : undefined;

export const holdsNoModel = ({ finding }: Pick<Checkpoint, 'finding'>): boolean =>
  finding.verdict === 'whole' && finding.facts.parts?.length === 0 && !finding.facts.mayHoldMore;

/** The row that a judgement would give a sample of which there is nothing to say. Nothing for any other file. */
export function sampleItem(
  path: string,
  finding: Finding,
  { size, modified }: Stamp,
  formats: FormatRegistry,
): Item | undefined {
  if (finding.verdict !== 'whole' || !holdsNoModel({ finding })) return undefined;
  const { depth, format, facts, verified, zeroed } = finding;
  const time = asIsoTime(modified);
  if (verified || zeroed || facts.refusedClasses || !time) return undefined;
  return {
    path,
    status: 'healthy',
    kind: 'data',
    reason: SAMPLE_REASON,
    warnings: NO_WARNINGS,
    check: depth,
    format,
    can: formats.abilitiesOf(format),
    size,
    modified: time,
    tensors: facts.tensors,
  };
}

function asData(checkpoint: Checkpoint, why: string): Artifact[] {
  const { name, stamp, content, finding, leftover, folder } = checkpoint;
  if (finding.verdict === 'unread') return [checkpoint];
  const verdict = verdictOf(finding, 'data', reasonFor(why));
  const status = leftover && verdict.status !== 'unreadable' ? 'orphaned' : verdict.status;
  const badParts = folder?.parts.filter((part) => part.status !== 'healthy') ?? [];
  return [
    { kind: 'auxiliary', name, stamp, content, ...verdict, status },
    ...badParts.map((part) => ({ ...part, name: `${name}/${part.name}`, remedy: undefined })),
  ];
}

/** The artifacts, with each that is no checkpoint made an auxiliary file: listed, but never resumed from or removed. */
export function setDataApart(artifacts: Artifact[], { location, frameworks, config }: JudgeContext): Artifact[] {
  const checkpoints = artifacts.filter((one) => one.kind === 'checkpoint');
  const nameOf = ({ name, leftover }: Checkpoint): string => leftover?.of ?? name;
  const parsedOf = (one: Checkpoint): Name => parseName(nameOf(one));
  const model = checkpoints.find((one) => holdsWeights(holdingIn(one)));
  // A word that the model's name has too is the experiment's.
  const isCalledSample = (one: Checkpoint): boolean =>
    parsedOf(one).suggests === 'sample' && !(model && parsedOf(model).suggests === 'sample');
  const isPart = (one: Checkpoint): boolean => {
    if (config.together?.some((glob) => matchesGlob(nameOf(one), glob))) return true;
    const { suggests, soundsLikeSave } = parsedOf(one);
    if (holdingIn(one) === 'data' && model) return suggests === 'state' || suggests === 'optimizer';
    return soundsLikeSave || (suggests === 'sample' && !isCalledSample(one));
  };
  const samples = checkpoints.filter((one) => !one.folder && holdsNoModel(one) && !isPart(one));
  const byPlace = checkpoints.length > 0 && frameworks.whyNoRunsIn(location);
  const hasDataFolder = checkpoints.some(({ folder }) => folder?.dataBecause);
  if (samples.length === 0 && !config.data && !byPlace && !hasDataFolder) return artifacts;

  // A damaged file cannot show what it held, so it is taken to be like the whole ones that are named like it.
  const shapeOf = (one: Checkpoint): string => blankDigits(nameOf(one));
  const [sampleShapes, isSample] = [new Set(samples.map(shapeOf)), new Set(samples)];
  const isDataset =
    samples.length > 1 && checkpoints.every((one) => isSample.has(one) || one.finding.verdict !== 'whole');
  const isDeclared = ({ name }: Checkpoint): boolean => {
    const path = `${location}/${name}`.slice((config.folder?.replace(/\/$/, '').length ?? 0) + 1);
    return config.data?.some((glob) => matchesGlob(path, glob)) === true;
  };
  const whyData = (one: Checkpoint): string | undefined => {
    if (byPlace) return byPlace;
    if (one.folder?.dataBecause) return one.folder.dataBecause;
    if (isDeclared(one)) return `${CONFIG_FILE} calls it data`;
    if (isSample.has(one)) return NO_MODEL;
    const isLikeThem = one.finding.verdict !== 'whole' && !one.folder && !holdsWeights(holdingIn(one));
    const isNamedSo = sampleShapes.has(shapeOf(one)) || (isDataset && !isPart(one));
    return isLikeThem && isNamedSo ? 'it is named like a sample' : undefined;
  };
  return artifacts.flatMap((one) => {
    const why = one.kind === 'checkpoint' && whyData(one);
    return why ? asData(one, why) : one;
  });
}

/**
 * Drops the files in unknown formats that are probably exports: those beside checkpoints that we can read, unless their
 * step is higher than any of those. The others stay as unreadable, so that a folder of them never seems empty.
 */
export function dropExports(artifacts: Artifact[]): Artifact[] {
  const isForeign = (one: Artifact): boolean =>
    one.kind === 'checkpoint' && one.finding.verdict === 'unreadable' && one.finding.isForeign === true;
  if (!artifacts.some(isForeign)) return artifacts;
  const readable = artifacts.filter(
    (one) => one.kind === 'checkpoint' && !isForeign(one) && !holdsNoModel(one) && holdingIn(one) !== 'bookkeeping',
  );
  const steps = readable.map(({ name }) => parseName(name)).filter(isNumbered);
  const isAhead = ({ name }: Artifact): boolean =>
    steps.length > 0 && steps.every((other) => (compareNumbers(parseName(name), other) ?? 0) > 0);
  return artifacts.filter((one) => !isForeign(one) || readable.length === 0 || isAhead(one));
}
