import { parentPort } from 'node:worker_threads';
import { digestBatch, type Batch } from '../../app/formats/digest/pieces';
import type { CheckRequest } from '../../app/storage/check-batch';
import { digestFile, type FileBatch } from '../../app/storage/digest-file';

let inOrder = Promise.resolve();
/** Loaded late, since a deep check needs none of the formats here. */
let checks: Promise<typeof import('../../app/storage/check-batch')> | undefined;

type Job = Batch | FileBatch | { check: CheckRequest[] };

function perform(job: Job): unknown {
  if ('check' in job)
    return (checks ??= import('../../app/storage/check-batch')).then(({ checkBatch }) => checkBatch(job.check));
  return 'descriptor' in job ? digestFile(job) : digestBatch(job);
}

parentPort?.on('message', (job: Job) => {
  inOrder = inOrder.then(async () => parentPort?.postMessage(await perform(job)));
});
