import type { Remains, Segment } from '../format';
import { isJsonObject, parseJson, type JsonObject } from '../json';
import { PARTIAL_LABEL } from '../partial';

export interface NewTensor {
  name: string;
  /** Its `dtype` and `shape`. */
  fields: JsonObject | undefined;
  content: Segment;
}

export function layOutSafetensors(tensors: NewTensor[], metadata: JsonObject): Segment[] {
  let end = 0;
  const entries = tensors.map(
    ({ name, fields, content }) => [name, { ...fields, data_offsets: [end, (end += content.length)] }] as const,
  );
  const json = Buffer.from(JSON.stringify({ __metadata__: metadata, ...Object.fromEntries(entries) }));
  const header = Buffer.alloc(8 + Math.ceil(json.length / 8) * 8, ' ');
  header.writeBigUInt64LE(BigInt(header.length - 8));
  json.copy(header, 8);
  return [header, ...tensors.map(({ content }) => content)];
}

/** A new safetensors file, with a header that lists only the whole tensors. */
export function rebuildSafetensors({ structure, kept, label }: Remains): Segment[] {
  const original = parseJson(structure) as Record<string, JsonObject>;
  const metadata = {
    ...(isJsonObject(original.__metadata__) && original.__metadata__),
    ...(label && { [PARTIAL_LABEL]: label }),
  };
  return layOutSafetensors(
    kept.map((block) => ({ name: block.key, fields: original[block.key], content: block })),
    metadata,
  );
}
