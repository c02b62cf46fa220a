import type { Framework } from '../layout/framework';
import type { RestartRule } from '../model/artifact';
import { ROOT } from '../model/files/paths';
import { CONFIG, inspectModel, isModelFile } from './model-folder';

const SAVE = /^(epoch|step)_\d+$/;
const STATE = 'recipe_state.pt';

const RESTART_RULE: RestartRule = { name: 'torchtune', picks: 'highest', guess: true, tiesSeries: true };

/** The model, and then the recipe's state. The final save leaves that out on purpose, and is the run's result. */
export const torchtune: Framework = {
  folder: {
    recognises: ({ name, files }) => SAVE.test(name) && files.includes(STATE) && files.some(isModelFile),
    resembles: ({ files }) => files.some((name) => isModelFile(name) || CONFIG.test(name)),
    async inspect(checklist) {
      checklist.restartRule = RESTART_RULE;
      if (!(await inspectModel(checklist, ROOT)))
        await checklist.needTensors('model.safetensors', { why: 'the folder holds no weights.' });
      await checklist.checkAll([STATE]);
      checklist.isLearned = false;
    },
  },
};
