import { parentPort } from 'node:worker_threads';
import { digestBatch, type Batch } from '../../app/formats/digest/pieces';

parentPort?.on('message', (batch: Batch) => parentPort?.postMessage(digestBatch(batch)));
