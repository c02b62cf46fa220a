import type { Framework, LoaderMessage } from '../layout/framework';
import { isBadItem } from '../layout/messages';
import type { RestartRule } from '../model/artifact';
import { shellQuote } from '../text/printable';

const LAST = 'last.pth.tar';
const TEMP = 'tmp.pth.tar';

const RESTART_RULE: RestartRule = {
  name: 'timm',
  picks: 'last-modified',
  sees: /^last\.pth\.tar$/,
  guess: true,
  tiesSeries: true,
  errorWithNothing: 'FileNotFoundError',
  loadsAnyClass: true,
  resumeWith: (path) => `--resume ${shellQuote(path)}`,
};

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /No checkpoint found at '.*\.pth\.tar'/,
    rank: 'framework',
    meaning: `The file is not there. timm removes ${LAST} just before it renames ${TEMP} to that name.`,
    remedy: `Promote ${TEMP} if it is whole. Otherwise resume from the newest numbered checkpoint.`,
    fits: (item) => isBadItem(item) || item.path.endsWith(TEMP),
  },
];

/** Writes `tmp.pth.tar`, removes `last.pth.tar`, renames onto it, and links the numbered and the best names to that. */
export const timm: Framework = {
  leftover: (name) => (name === TEMP ? { kind: 'temp', of: LAST } : undefined),
  restartRuleOf: ({ names, holds }) =>
    (names.includes(LAST) || names.includes(TEMP)) && holds('arch') && holds('version') ? RESTART_RULE : undefined,
  messages: MESSAGES,
};
