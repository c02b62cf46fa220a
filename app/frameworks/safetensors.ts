import { stateFileReader } from '../formats/json-file';
import { looksLikeSafetensors } from '../formats/safetensors/check';
import type { Framework, LoaderMessage } from '../layout/framework';
import { badAt } from '../layout/messages';
import type { Item } from '../model/report';
import { isNumbered, parseName } from '../names/name';
import { formatBytes } from '../text/wording';

const isBadSafetensorsFile = (item: Item): boolean => badAt(/\.safetensors$/)(item) && item.status !== 'missing';

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /header too large|HeaderTooLarge/,
    rank: 'root-cause',
    meaning: 'The file is a Git LFS pointer or a web page.',
    remedy: 'Fetch the real file.',
    fits: isBadSafetensorsFile,
  },
  {
    pattern: /header too small|HeaderTooSmall|invalid header length|InvalidHeaderLength/,
    rank: 'file',
    meaning: 'A safetensors file is cut inside its header.',
    fits: isBadSafetensorsFile,
  },
  {
    pattern: /file not fully covered|MetadataIncompleteBuffer/,
    rank: 'file',
    meaning: 'A safetensors file is cut inside its data, or has bytes after it.',
    fits: isBadSafetensorsFile,
  },
  {
    pattern: /invalid JSON in header/,
    rank: 'file',
    meaning: "A safetensors file's header is zeros or damaged.",
    fits: isBadSafetensorsFile,
  },
];

/** `save_file` sizes a nameless temp file first and fills it later. Killed, it leaves one that loads, with zeros. */
export const safetensorsLibrary: Framework = {
  auxiliary: {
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
  // The format holds only tensors, so scripts keep the rest of a save in `ckpt-100.json`.
  companionReader(name, siblings) {
    const parsed = name.endsWith('.json') && parseName(name);
    const isStep = parsed && isNumbered(parsed) && parsed.soundsLikeSave;
    return isStep && siblings.includes(name.replace(/json$/, 'safetensors')) ? stateFileReader : undefined;
  },
  messages: MESSAGES,
};
