import type { NameClaim } from './check';
import { crashing, type Damaged } from './finding';
import { readUint64, type Source } from './source';
import { isAllZeros } from './zeros';
import { readDirectory } from './zip/directory';

/** PyTorch's search for the end record seeks before the start of a file whose size is in this range. */
const SEEKS_BEFORE_START = { from: 4097, to: 69_000 };

export const NO_ZIP_DIRECTORY = 'PytorchStreamReader failed reading zip archive: failed finding central directory';

/** Adds the message that the file's loader gives, where the damage is of a kind whose message is known. */
export async function withLoaderError(damage: Damaged, source: Source, claim: NameClaim): Promise<Damaged> {
  if (damage.onLoad ?? damage.salvaged) return damage;
  const head = await source.read(0, 512);
  const isSafetensors = damage.format ? damage.format === 'safetensors' : claim === 'safetensors';
  const error = isSafetensors ? safetensorsError(damage, source, head) : await torchError(damage, source, head);
  return error ? crashing(damage, error) : damage;
}

function safetensorsError({ format, contents }: Damaged, { size }: Source, head: Buffer): string | undefined {
  if (size < 8) return 'header too small';
  if (isAllZeros(head)) return 'invalid JSON in header';
  if (!format && size > 8) return 'header too large';
  if (8 + readUint64(head, 0) > size) return 'invalid header length';
  return contents.tensors === undefined ? undefined : 'incomplete metadata, file not fully covered';
}

async function torchError({ format, verdict }: Damaged, source: Source, head: Buffer): Promise<string | undefined> {
  if (source.size === 0) return 'EOFError: Ran out of input';
  if (!format && head.length === 512 && isAllZeros(head)) return `KeyError: "filename 'storages' not found"`;
  const first = head.toString('latin1', 0, 1);
  if (!format && (first === '<' || first === 'v')) return `invalid load key, '${first}'.`;
  if (verdict !== 'torn' || format !== 'torch' || (await readDirectory(source)).outcome !== 'absent') return undefined;
  const seeksBeforeStart = source.size >= SEEKS_BEFORE_START.from && source.size <= SEEKS_BEFORE_START.to;
  return seeksBeforeStart ? 'OSError: [Errno 22] Invalid argument' : NO_ZIP_DIRECTORY;
}
