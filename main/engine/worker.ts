import { parentPort } from 'node:worker_threads';
import { digestBatch, type Batch } from '../../app/formats/digest/pieces';
import { skimBatch } from '../../app/storage/skim-batch';

let inOrder = Promise.resolve();

parentPort?.on('message', (job: Batch | { skim: string[] }) => {
  inOrder = inOrder.then(async () =>
    parentPort?.postMessage('skim' in job ? await skimBatch(job.skim) : digestBatch(job)),
  );
});
