import type { Framework, LoaderMessage } from '../layout/framework';
import { badAt } from '../layout/messages';
import type { RestartRule } from '../model/artifact';

const MODEL = /^(.+)_(\d+)_steps\.zip$/;
const COMPANION = /^(.+)_(?:replay_buffer|vecnormalize)_(\d+)_steps\.pkl$/;

const saveOf = (name: string): string | undefined => (MODEL.exec(name) ?? COMPANION.exec(name))?.slice(1).join(' ');

const RESTART_RULE: RestartRule = {
  name: 'Stable-Baselines3',
  picks: 'highest',
  guess: true,
  resumeWith: (path) => `Algorithm.load(${JSON.stringify(path)}, env)`,
};

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /Error: the file .* wasn't a zip-file/,
    rank: 'file',
    meaning: 'A Stable-Baselines3 model is cut short.',
    fits: badAt(/\.zip$/),
  },
];

/** `CheckpointCallback` writes the model in place, and then its replay buffer and normalisation. */
export const stableBaselines: Framework = {
  savesAmong: (names) => (names.some((name) => name.endsWith('_steps.pkl')) ? saveOf : undefined),
  restartRuleOf: ({ hasFormat }) => (hasFormat('stable-baselines3') ? RESTART_RULE : undefined),
  messages: MESSAGES,
};
