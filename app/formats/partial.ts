import type { Facts } from '../model/facts';
import { torn, type Damaged } from '../model/finding';
import type { FormatName } from '../model/report';

/** The zip record, or the key in safetensors' metadata, that marks a salvaged file which lacks tensors. */
export const PARTIAL_LABEL = 'salvage-partial.json';

/** The finding for a partial salvage. Such a file loads, but under a checkpoint's name it is as good as torn. */
export function partialSalvage(format: FormatName, facts: Facts): Damaged {
  const reason = 'A partial salvage: it loads, but lacks the tensors that were lost, so it is no resume point.';
  return { ...torn(reason, format, facts), salvaged: true };
}
