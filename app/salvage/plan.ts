import { groupBy } from '../collections';
import { anatomyOf } from '../formats/anatomy';
import type { Anatomy, Block, Tensor } from '../formats/anatomy/anatomy';
import { stateOfTensor, verifyBlocks, type Conditions } from '../formats/anatomy/condition';
import { componentOf } from '../formats/anatomy/inspect';
import { crc32 } from '../formats/digest/crc';
import { isJsonObject, parseJson, type JsonObject } from '../formats/json';
import { PARTIAL_LABEL } from '../formats/partial';
import { fieldOf } from '../formats/pickle/values';
import type { Source } from '../formats/source';
import type { SalvagePlan } from '../inspection';
import { countOf, formatNumber } from '../text/wording';
import { prunePickle } from './prune-pickle';
import { layOutZip, type NewRecord, type Segment } from './zip-writer';

export interface Salvage extends SalvagePlan {
  /** The new file. Empty if nothing can be had. */
  segments: Segment[];
}

const nothing = (why: string): Salvage => ({
  summary: `Nothing can be salvaged: ${why}.`,
  whole: 0,
  lost: [],
  segments: [],
});

/** "All 290 model tensors are whole; 41 of 580 optimizer tensors are lost." */
function summarise({ tensors, value }: Anatomy, lost: Set<Tensor>): string {
  const isOptimizer = fieldOf(value, 'param_groups') !== undefined;
  const groups = groupBy(tensors, ({ name }) => (isOptimizer ? 'optimizer' : componentOf(name)));
  const text = [...groups]
    .map(([component, own]) => {
      const [gone, all] = [own.filter((tensor) => lost.has(tensor)).length, countOf(own.length, `${component} tensor`)];
      if (own.length === 1) return `the one ${component} tensor is ${gone ? 'lost' : 'whole'}`;
      if (gone === 0 || gone === own.length) return `all ${all} are ${gone ? 'lost' : 'whole'}`;
      return `${formatNumber(gone)} of ${all} ${gone === 1 ? 'is' : 'are'} lost`;
    })
    .join('; ');
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}

interface Remains {
  structure: Buffer;
  kept: Block[];
  conditions: Conditions;
  /** Lists what is lost. Absent if nothing is. */
  label?: string;
}

async function rebuildTorch(
  { bigEndian }: Anatomy,
  { structure, kept, conditions, label }: Remains,
): Promise<Segment[] | undefined> {
  const pickle = label ? await prunePickle(structure, (key) => conditions.get(key)?.state !== 'whole') : structure;
  const record = (name: string, content: Buffer): NewRecord => ({
    name: `archive/${name}`,
    content,
    crc: crc32(content),
  });
  if (!pickle) return undefined;
  return layOutZip([
    record('data.pkl', pickle),
    record('byteorder', Buffer.from(bigEndian ? 'big' : 'little')),
    ...kept.map((block) => ({
      name: `archive/data/${block.key}`,
      content: block,
      crc: conditions.get(block.key)?.crc ?? 0,
    })),
    ...(label ? [record(PARTIAL_LABEL, Buffer.from(label))] : []),
    record('version', Buffer.from('3\n')),
  ]);
}

function rebuildSafetensors({ structure, kept, label }: Remains): Segment[] {
  const original = parseJson(structure) as Record<string, JsonObject>;
  const metadata = {
    ...(isJsonObject(original.__metadata__) && original.__metadata__),
    ...(label && { [PARTIAL_LABEL]: label }),
  };
  let end = 0;
  const entries = kept.map(
    ({ key, length }) => [key, { ...original[key], data_offsets: [end, (end += length)] }] as const,
  );
  const json = Buffer.from(JSON.stringify({ __metadata__: metadata, ...Object.fromEntries(entries) }));
  const header = Buffer.alloc(8 + Math.ceil(json.length / 8) * 8, ' ');
  header.writeBigUInt64LE(BigInt(header.length - 8));
  json.copy(header, 8);
  return [header, ...kept];
}

/** Reads every byte, and works out the file that would hold all that is whole. */
export async function planSalvage(source: Source): Promise<Salvage> {
  const anatomy = await anatomyOf(source);
  if (anatomy?.format !== 'torch' && anatomy?.format !== 'safetensors') {
    return nothing('it does not start as a torch.save zip or with a whole safetensors header');
  }
  if (!anatomy.structure) return nothing('data.pkl, which says what its tensors are, is itself cut or damaged');

  const conditions = await verifyBlocks(source, anatomy);
  const lostTensors = new Set(anatomy.tensors.filter((tensor) => stateOfTensor(tensor, conditions) !== 'whole'));
  const kept = anatomy.blocks.filter(({ key }) => conditions.get(key)?.state === 'whole');
  const named = new Set(anatomy.tensors.flatMap(({ keys }) => keys));
  const bare = anatomy.blocks.filter(({ key }) => !named.has(key) && conditions.get(key)?.state !== 'whole');
  const lost = [...[...lostTensors].map(({ name }) => name), ...bare.map(({ key }) => `storage ${key}`)];
  const whole = anatomy.tensors.length - lostTensors.size;
  if (whole === 0 || (kept.length === 0 && lost.length > 0)) return { ...nothing('no tensor is whole'), lost };

  const structure = await source.read(anatomy.structure.offset, anatomy.structure.length);
  // A partial file that is salvaged again stays partial.
  const wasPartial =
    anatomy.format === 'torch' && (await source.read(Math.max(0, source.size - 4096), 4096)).includes(PARTIAL_LABEL);
  const remains = {
    structure,
    kept,
    conditions,
    label: lost.length > 0 || wasPartial ? JSON.stringify({ version: 1, lost }) : undefined,
  };
  const segments = anatomy.format === 'torch' ? await rebuildTorch(anatomy, remains) : rebuildSafetensors(remains);
  if (!segments) return nothing('its pickle cannot be written again without what is lost');
  const unchecked = kept.filter(({ crc, length }) => crc === undefined && length > 0).length;
  const doubt =
    unchecked > 0
      ? ` No checksum vouches for ${unchecked === kept.length ? 'them' : `${formatNumber(unchecked)} of them`}.`
      : '';
  return { summary: summarise(anatomy, lostTensors) + doubt, whole, lost, segments };
}
