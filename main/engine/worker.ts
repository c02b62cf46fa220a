import { parentPort } from 'node:worker_threads';
import { digestBatch, type Batch } from '../../app/formats/digest/pieces';
import { digestFile, type FileBatch } from '../../app/storage/digest-file';
import { skimBatch } from '../../app/storage/skim-batch';

let inOrder = Promise.resolve();

type Job = Batch | FileBatch | { skim: string[] };

function perform(job: Job): unknown {
  if ('skim' in job) return skimBatch(job.skim);
  return 'descriptor' in job ? digestFile(job) : digestBatch(job);
}

parentPort?.on('message', (job: Job) => {
  inOrder = inOrder.then(async () => parentPort?.postMessage(await perform(job)));
});
