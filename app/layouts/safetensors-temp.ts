import { looksLikeSafetensors } from '../formats/safetensors';
import { formatBytes } from '../text/wording';
import type { Layout } from './layout';

/** `save_file` sizes a nameless temp file first and fills it later. Killed, it leaves one that loads, with zeros. */
export const safetensorsTemp: Layout = {
  loose: {
    path: /\/\.tmp[a-zA-Z\d]{6}$/,
    async inspect(source) {
      // Other programs name their temp files the same way.
      if (!looksLikeSafetensors(await source.read(0, 4096), true)) return undefined;
      return {
        role: 'temp',
        status: 'orphaned',
        reason: `Temp file of a safetensors save that was stopped. Its ${formatBytes(source.size)} may load, but with zeros for whatever was not written.`,
        remedy: { does: 'delete', needsResumePoint: true },
      };
    },
  },
};
