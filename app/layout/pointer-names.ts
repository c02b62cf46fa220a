import type { FormatRegistry } from '../formats/registry';
import type { PointerDialect } from '../model/artifact';
import { isFixedName } from './names';
import { progressInName } from './steps';

/** The text is a checkpoint's name or path. Folders before the name, and the line ending, are kept. */
export const pointerByName = (formats: FormatRegistry): PointerDialect => ({
  read: (text) => text,
  spell(name, previous) {
    const [, folder = '', last = ''] = /^([^\n\0]*[\\/])?([^\\/]*)[\\/]?$/.exec(previous.trim()) ?? [];
    // A path that was cut short may have stopped in a folder's name, so its folders cannot be trusted.
    const complete = formats.claimOf(last) !== undefined || progressInName(last).series === progressInName(name).series;
    return `${complete ? folder : ''}${name}${previous.endsWith('\n') ? '\n' : ''}`;
  },
});

/** A link that a job follows to its newest save. Not `best.pt`, and not a logger's `latest-run`. */
export function isPointerLink(name: string, formats: FormatRegistry): boolean {
  return (
    isFixedName(name) && (formats.claimOf(name) !== undefined || /^(last|latest)([-_](checkpoint|ckpt))?$/i.test(name))
  );
}
