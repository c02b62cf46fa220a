import type { Facts } from '../model/facts';
import type { Source } from '../model/files/source';
import { torn, type Finding } from '../model/finding';
import type { Format, Head } from './format';
import { joinMaps } from './tensors/flat-map';
import { mapTorchArchive } from './torch/tensor-map';
import { checkArchive } from './zip/check';
import type { ZipDirectory } from './zip/directory';
import { listInner } from './zip/inner-files';
import { readRecord } from './zip/records';

const FORMAT = 'stable-baselines3';
const SETTINGS = 'data';
/** It is written after the networks. */
const VERSION = '_stable_baselines3_version';
/** The step comes early among the settings, whose end may hold whole observations. */
const SETTINGS_READ_BYTES = 2 ** 16;

function stepIn(settings: Buffer): Pick<Facts, 'step'> {
  const digits = /^ {0,4}"num_timesteps": (\d+)/m.exec(settings.toString())?.[1];
  return digits ? { step: Number(digits) } : {};
}

function startsWithSettings({ bytes, firstRecord, claim }: Head): boolean {
  if (firstRecord?.name !== SETTINGS) return false;
  return claim?.format === FORMAT || /^\{\s*"policy_class"/.test(bytes.toString('latin1', firstRecord.dataOffset));
}

/** An exception during a save closes the zip properly, around what has been written. */
async function checkModel(source: Source, directory: ZipDirectory): Promise<Finding> {
  const find = (name: string): (typeof directory.records)[number] | undefined =>
    directory.records.find((record) => record.name === name);
  const settings = find(SETTINGS);
  const progress = settings && stepIn(await readRecord(source, directory, settings, SETTINGS_READ_BYTES));
  if (!find(VERSION))
    return torn('The zip was closed before its last record: the save was interrupted.', FORMAT, progress);
  const hasOptimizer = directory.records.some(({ name }) => name.endsWith('optimizer.pth'));
  const facts: Facts = { parts: hasOptimizer ? ['optimizer', 'weights'] : ['weights'], ...progress };
  return { verdict: 'whole', format: FORMAT, depth: 'quick', checksums: directory.checksums, facts };
}

/** A zip of settings in JSON, and a `torch.save` file for each network and optimizer. */
export const stableBaselinesZip: Format = {
  name: FORMAT,
  names: [{ pattern: /_\d+_steps\.zip$/, claim: { key: FORMAT, format: FORMAT } }],
  sniff: startsWithSettings,
  check: (...args) => checkArchive(stableBaselinesZip, ...args),
  archive: {
    holds: (records) =>
      records[0]?.name === SETTINGS &&
      (records.some(({ name }) => name === VERSION) || records.slice(1).every(({ name }) => name.endsWith('.pth'))),
    read: async (source, directory) => ({ finding: await checkModel(source, directory) }),
    describeCut: async (source, { dataOffset }) => ({
      facts: stepIn(await source.read(dataOffset, SETTINGS_READ_BYTES)),
    }),
    verifiesChecksums: true,
  },
  async contents(source) {
    const files = await listInner(source, /\.pth$/);
    const maps = await Promise.all(files.map((file) => mapTorchArchive(file.source)));
    const inner = files.flatMap(({ name, offset }, index) =>
      maps[index] && !maps[index].inflate ? { prefix: name.replace(/pth$/, ''), offset, map: maps[index] } : [],
    );
    return inner.length > 0 ? joinMaps(source, inner) : undefined;
  },
  values: true,
};
