import type { PointerText } from '../formats/pointer-text';
import type { Reader } from '../formats/reader';
import { TORCH_CLAIM } from '../formats/torch';
import type { Dialect, Framework, LoaderMessage } from '../layout/framework';
import { badAt } from '../layout/messages';
import type { RestartRule } from '../model/artifact';
import { parentPath } from '../model/files/paths';
import { corrupt } from '../model/finding';
import { shellQuote } from '../text/printable';
import { folderOfStep, TRACKER } from './iteration-tracker';
import { inspectMegatron, ITERATION } from './megatron';

const STATE = 'train_state.pt';
const POINTER = `latest_${STATE}`;

const RESTART_RULE: RestartRule = {
  name: 'Megatron-Bridge',
  picks: 'pointer',
  pointerName: POINTER,
  fallbackPointer: TRACKER,
  loadsAnyClass: true,
  resumeWith: (path) => `checkpoint.load=${shellQuote(parentPath(path))}`,
};

const stepReader: Reader<PointerText> = {
  key: 'train state',
  async read(source, _depth, formats) {
    const finding = await formats.check(source, TORCH_CLAIM, 'deep');
    if (finding?.verdict !== 'whole') return { finding };
    const { step } = finding.facts;
    return step === undefined ? { finding: corrupt('It holds no step.') } : { data: { text: String(step) } };
  },
};

/** A copy of the newest save's training state, from which the loader takes the step. */
const trainState: Dialect = { reader: stepReader, read: folderOfStep, copyOf: STATE, spell: (name) => name };

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /Unable to load train state file/,
    rank: 'framework',
    meaning: `Megatron-Bridge could not read ${POINTER}, or a save's ${STATE}.`,
    remedy: `Make ${POINTER} a copy of the ${STATE} of the newest intact save.`,
    fits: badAt(/train_state\.pt$/),
  },
];

/** Saves as Megatron-LM does, and then writes `train_state.pt`, copies it up, and writes the tracker. */
export const megatronBridge: Framework = {
  pointer: (name) => (name === POINTER ? trainState : undefined),
  folder: {
    claimsNeighbours: true,
    recognises: ({ name, files, siblings }) =>
      ITERATION.test(name) && (files.includes(STATE) || !!siblings?.has(POINTER)),
    async inspect(checklist) {
      await inspectMegatron(checklist);
      checklist.restartRule = RESTART_RULE;
      checklist.optional = checklist.isLearned ? /^(?!(common|train_state)\.pt$)/ : /^(?!train_state\.pt$)/;
      checklist.isLearned = true;
      await checklist.checkAll([STATE]);
    },
  },
  messages: MESSAGES,
};
