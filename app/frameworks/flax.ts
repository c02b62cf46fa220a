import type { Framework, LoaderMessage } from '../layout/framework';
import { isBadItem } from '../layout/messages';
import type { RestartRule } from '../model/artifact';

const SAVE = /^checkpoint_\d+$/;

const RESTART_RULE: RestartRule = {
  name: 'Flax',
  picks: 'highest',
  sees: SAVE,
  resumeWith: (path) => `checkpoints.restore_checkpoint(${JSON.stringify(path)}, state)`,
};

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /Unpack failed: incomplete input|msgpack\.exceptions\.ExtraData/,
    rank: 'file',
    meaning: 'A msgpack file is cut short, or has bytes after its end.',
    fits: (item) => isBadItem(item) && (item.format === 'msgpack' || item.size === 0),
  },
];

/** Writes `checkpoint_tmp`, and renames it to `checkpoint_N`. */
export const flax: Framework = {
  leftover: (name) => (name === 'checkpoint_tmp' ? { kind: 'temp', of: 'checkpoint_N', isNameless: true } : undefined),
  restartRuleOf: ({ names, hasFormat }) =>
    hasFormat('msgpack') && names.some((name) => SAVE.test(name)) ? RESTART_RULE : undefined,
  messages: MESSAGES,
};
