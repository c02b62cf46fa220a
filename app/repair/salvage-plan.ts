import { assignParts, parameterOfState } from '../formats/facts/parts';
import type { Segment } from '../formats/format';
import type { FormatRegistry } from '../formats/registry';
import { stateOfTensor, verifyBlocks } from '../formats/tensors/condition';
import type { Tensor, TensorMap } from '../formats/tensors/tensor-map';
import { groupBy } from '../model/collections';
import type { Part } from '../model/facts';
import type { Source } from '../model/files/source';
import type { SalvagePlan } from '../model/results/inspection';
import { capitalised, countOf, formatNumber, sentences } from '../text/wording';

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

const nounFor = (part: Part | undefined): string => (part?.endsWith('weights') ? 'model' : (part ?? 'other'));

/** "All 290 model tensors are whole; 41 of 580 optimizer tensors are lost." */
function summarise({ tensors }: TensorMap, lost: Set<Tensor>): string {
  const parts = assignParts(tensors);
  const groups = groupBy(tensors, (tensor) => nounFor(parts.get(tensor)));
  const text = [...groups]
    .map(([component, own]) => {
      const [gone, all] = [own.filter((tensor) => lost.has(tensor)).length, countOf(own.length, `${component} tensor`)];
      if (own.length === 1) return `the one ${component} tensor is ${gone ? 'lost' : 'whole'}`;
      if (gone === 0 || gone === own.length) return `all ${all} are ${gone ? 'lost' : 'whole'}`;
      return `${formatNumber(gone)} of ${all} ${gone === 1 ? 'is' : 'are'} lost`;
    })
    .join('; ');
  return `${capitalised(text)}.`;
}

function describeFreshStarts(lost: Set<Tensor>): string | undefined {
  const { size } = new Set([...lost].flatMap(({ name }) => parameterOfState(name) ?? []));
  return size > 0 ? `The optimizer will start ${countOf(size, 'parameter')} afresh.` : undefined;
}

/** Reads every byte, and works out the file that would hold all that is whole. */
export async function planSalvage(source: Source, formats: FormatRegistry): Promise<Salvage> {
  const format = await formats.identify(source);
  const tensorMap = format?.salvage && (await format.contents?.(source));
  if (!tensorMap) return nothing('it does not start as a torch.save zip or with a whole safetensors header');
  if (tensorMap.inflate) return nothing('its zip has been compressed since it was saved');
  if (!tensorMap.structure) return nothing('data.pkl, which says what its tensors are, is itself cut or damaged');

  const conditions = await verifyBlocks(source, tensorMap);
  const lostTensors = new Set(tensorMap.tensors.filter((tensor) => stateOfTensor(tensor, conditions) !== 'whole'));
  const kept = tensorMap.blocks.filter(({ key }) => conditions.get(key)?.state === 'whole');
  const named = new Set(tensorMap.tensors.flatMap(({ keys }) => keys));
  const bare = tensorMap.blocks.filter(({ key }) => !named.has(key) && conditions.get(key)?.state !== 'whole');
  const lost = [...[...lostTensors].map(({ name }) => name), ...bare.map(({ key }) => `storage ${key}`)];
  const whole = tensorMap.tensors.length - lostTensors.size;
  if (whole === 0 || (kept.length === 0 && lost.length > 0)) return { ...nothing('no tensor is whole'), lost };

  const structure = await source.read(tensorMap.structure.offset, tensorMap.structure.length);
  // A partial file that is salvaged again stays partial.
  const label = lost.length > 0 || tensorMap.isPartial ? JSON.stringify({ version: 1, lost }) : undefined;
  const segments = await format.salvage?.({ tensorMap, structure, kept, conditions, label });
  if (!segments) return nothing('its pickle cannot be written again without what is lost');
  const unchecked = kept.filter(({ crc, length }) => crc === undefined && length > 0).length;
  const doubt =
    unchecked > 0 &&
    `No checksum vouches for ${unchecked === kept.length ? 'them' : `${formatNumber(unchecked)} of them`}.`;
  const summary = sentences(summarise(tensorMap, lostTensors), doubt, describeFreshStarts(lostTensors));
  return { summary, whole, lost, segments };
}
