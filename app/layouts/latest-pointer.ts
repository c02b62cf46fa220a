import type { Layout, PointerDialect } from './layout';
import { claimOf, isFixedName, stemOf } from './names';
import { progressInName } from './steps';

/** The text is a checkpoint's name or path. Folders before the name, and the line ending, are kept. */
export const byName: PointerDialect = {
  read: (text) => text,
  spell(name, previous) {
    const [, folder = '', last = ''] = /^([^\n\0]*[\\/])?([^\\/]*)[\\/]?$/.exec(previous.trim()) ?? [];
    // A path that was cut short may have stopped in a folder's name, so its folders cannot be trusted.
    const complete = claimOf(last) !== 'none' || progressInName(last).series === progressInName(name).series;
    return `${complete ? folder : ''}${name}${previous.endsWith('\n') ? '\n' : ''}`;
  },
};

const stepOf = (name: string): number | undefined => progressInName(name).counters.at(-1);

/** Some scripts keep just the step in the same file. */
const byNameOrStep: PointerDialect = {
  read(text, siblings) {
    const checkpoints = /^\d+$/.test(text) && !siblings.includes(text) ? siblings : [];
    return checkpoints.find((name) => claimOf(name) !== 'none' && stepOf(name) === Number(text)) ?? text;
  },
  spell(name, previous) {
    const byStep = /^\s*\d+\s*$/.test(previous) && !/^\d/.test(stemOf(name)) && stepOf(name) !== undefined;
    return byName.spell(byStep ? String(stepOf(name)) : name, previous);
  },
};

export const latestPointer: Layout = {
  pointer: (name) => (/^(latest|last)_checkpoint(\.txt)?$/i.test(name) ? byNameOrStep : undefined),
};

/** A link that a job follows to its newest save. Not `best.pt`, and not a logger's `latest-run`. */
export function isPointerLink(name: string): boolean {
  return isFixedName(name) && (claimOf(name) !== 'none' || /^(last|latest)([-_](checkpoint|ckpt))?$/i.test(name));
}
