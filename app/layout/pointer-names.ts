import type { FormatRegistry } from '../formats/registry';
import type { PointerDialect } from '../model/artifact';
import { parseName } from '../names/name';

/** The text is a checkpoint's name or path. Folders before the name, and the line ending, are kept. */
export const pointerByName = (formats: FormatRegistry): PointerDialect => ({
  read: (text) => text,
  spell(name, previous) {
    const [, folder = '', last = ''] = /^([^\n\0]*[\\/])?([^\\/]*)[\\/]?$/.exec(previous.trim()) ?? [];
    // A path that was cut short may have stopped in a folder's name, so its folders cannot be trusted.
    const complete = formats.claimOf(last) !== undefined || parseName(last).pattern === parseName(name).pattern;
    return `${complete ? folder : ''}${name}${previous.endsWith('\n') ? '\n' : ''}`;
  },
});

/** A name such as `latest.txt` or `last_checkpoint`, which says nothing but that it stands for the newest save. */
export function meansNewest(name: string): boolean {
  const { standing, subject, numbers } = parseName(name);
  return standing === 'last' && subject.length + numbers.length === 0;
}
