import { torn } from '../formats/finding';
import { anyJson } from '../formats/json-file';
import { ROOT } from '../text/paths';
import { isDistributedCheckpoint } from './distributed-checkpoint';
import type { Layout, Writer } from './layout';
import { inspectTorchDist } from './megatron';

const WRITER: Writer = {
  name: 'NeMo',
  picks: 'last-modified',
  sees: /last$/,
  errorWithNothing: 'Last checkpoint is unfinished',
  resumeWith: (path) => `AutoResume(resume_from_path=${JSON.stringify(path)})`,
};

const markerOf = (name: string): string => `${name}-unfinished`;

/** A folder of `weights/` and `context/`, with an empty marker beside it from before the save until after. */
export const nemo: Layout = {
  folder: {
    recognises(shape) {
      const isNamed = /step=\d|-last$/.test(shape.name);
      if (shape.siblings?.has(markerOf(shape.name))) return isNamed || isDistributedCheckpoint(shape);
      const { subfolders } = shape;
      const ownOnly = subfolders.every((name) => name === 'weights' || name === 'context');
      return ownOnly && subfolders.includes('weights') && (isNamed || subfolders.includes('context'));
    },
    async inspect(assembly) {
      assembly.writer = WRITER;
      const name = markerOf(assembly.name);
      const stamp = await assembly.tree.sibling(name);
      if (stamp) {
        assembly.marker = { name, stamp };
        const fault = torn('Its "-unfinished" marker is still there, so the save did not finish.');
        assembly.faults.push({ ...fault, onLoad: { outcome: 'skipped' } });
      }
      await inspectTorchDist(assembly, isDistributedCheckpoint(assembly.shapeOf(ROOT)) ? ROOT : 'weights');
      await assembly.check('context/io.json', anyJson);
    },
  },
};
