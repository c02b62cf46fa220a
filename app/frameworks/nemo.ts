import { anyJson } from '../formats/json-file';
import type { Framework, LoaderMessage } from '../layout/framework';
import type { RestartRule } from '../model/artifact';
import { ROOT } from '../model/files/paths';
import { torn } from '../model/finding';
import { isDistributedCheckpoint } from './distributed-checkpoint';
import { inspectTorchDist } from './megatron';

const RESTART_RULE: RestartRule = {
  name: 'NeMo',
  picks: 'last-modified',
  sees: /last$/,
  errorWithNothing: 'Last checkpoint is unfinished',
  resumeWith: (path) => `AutoResume(resume_from_path=${JSON.stringify(path)})`,
};

const OWN_FILE = /^weights\/(common\.pt|\.metadata(\.tmp)?|.*\.distcp)$/;

const markerOf = (name: string): string => `${name}-unfinished`;

const MESSAGES: LoaderMessage[] = [
  {
    pattern: /Last checkpoint is unfinished/,
    rank: 'symptom',
    meaning: 'The save was never committed, or is a copy that lacks its commit mark.',
    remedy: 'If it is a copy, compare it with the original before removing anything.',
    fits: (item) => item.format === 'folder' && item.status !== 'healthy',
  },
];

/** A folder of `weights/` and `context/`, with an empty marker beside it from before the save until after. */
export const nemo: Framework = {
  folder: {
    markerOf,
    recognises(shape) {
      const isNamed = /step=\d|-last$/.test(shape.name);
      if (shape.siblings?.has(markerOf(shape.name))) return isNamed || isDistributedCheckpoint(shape);
      const { subfolders } = shape;
      const ownOnly = subfolders.every((name) => name === 'weights' || name === 'context');
      // Other scripts have a `weights` folder too, with files of their own in it.
      const inWeights = shape.below?.filter((path) => path.startsWith('weights/')) ?? [];
      if (inWeights.some((path) => OWN_FILE.test(path))) return ownOnly || subfolders.includes('context');
      return ownOnly && subfolders.length === 2 && inWeights.length === 0;
    },
    async inspect(checklist) {
      checklist.restartRule = RESTART_RULE;
      const name = markerOf(checklist.name);
      const stamp = await checklist.tree.sibling(name);
      if (stamp) {
        checklist.marker = { name, stamp };
        const fault = torn('Its "-unfinished" marker is still there, so the save did not finish.');
        checklist.faults.push({ ...fault, onLoad: { outcome: 'skipped' } });
      }
      await inspectTorchDist(checklist, isDistributedCheckpoint(checklist.shapeOf(ROOT)) ? ROOT : 'weights');
      await checklist.check('context/io.json', anyJson);
    },
  },
  watches: /^io\.json$/,
  messages: MESSAGES,
};
