import type { Framework, LoaderMessage } from '../layout/framework';
import { badAt } from '../layout/messages';
import type { PointerDialect, RestartRule } from '../model/artifact';
import { guessed } from '../model/evidence';
import { shellQuote } from '../text/printable';

const POINTER = 'last_checkpoint';
const SAVE = /^(epoch|iter)_\d+\.pth$/;

/** The folder in a text that was written to its end. It is the job's own name for this folder. */
const folderIn = (text: string): string | undefined => /^(.*[\\/])[^\\/]+\.pth$/.exec(text.trim())?.[1];

/** The text is opened as it stands, from whichever folder the job runs in. */
const jobPath: PointerDialect = {
  read: (text) => text,
  flaw: (text) => (/[\\/]/.test(text) ? undefined : 'MMEngine opens it as a path, which a bare name is not'),
  spell: (name, previous, { location }) => `${folderIn(previous) ?? `${location}/`}${name}`,
  doubt(previous, { location, isOnNetwork }) {
    const start = previous.trim();
    const isElsewhere = start.startsWith('/') && !`${location}/`.startsWith(start) && !start.startsWith(`${location}/`);
    const isConfirmed = start.startsWith(`${location}/`);
    if (folderIn(previous) || isConfirmed || (!isOnNetwork && !isElsewhere)) return undefined;
    return guessed(`MMEngine needs the path as the job sees it, and the job may not know this folder as ${location}.`);
  },
};

const BY_POINTER: RestartRule = {
  name: 'MMEngine',
  picks: 'pointer',
  pointerName: POINTER,
  dialect: jobPath,
  errorWithEmptyPointer: 'FileNotFoundError:  can not be found.',
  resumeWith: (path) => `--resume ${shellQuote(path)}`,
};

const WITHOUT_POINTER: RestartRule = {
  ...BY_POINTER,
  warning: `There is no ${POINTER} beside it. Unless the job keeps one elsewhere, --resume would start from step 0.`,
  doubt: guessed(`If the job sets out_dir, MMEngine keeps ${POINTER} in its work_dir, and not beside these saves.`),
};

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /FileNotFoundError: (\S+\.pth)? can not be found\./,
    rank: 'framework',
    meaning: `MMEngine's ${POINTER} is empty, or names a path that the job cannot open.`,
    remedy: 'Write the full path of the newest intact save into it, as the job sees that path.',
    fits: badAt(/last_checkpoint$/),
  },
];

/** Writes `epoch_N.pth` in place, and then its full path into `last_checkpoint`. */
export const mmEngine: Framework = {
  restartRuleOf({ names, holds }) {
    if (!holds('message_hub') || !names.some((name) => SAVE.test(name))) return undefined;
    return names.includes(POINTER) ? BY_POINTER : WITHOUT_POINTER;
  },
  messages: MESSAGES,
};
