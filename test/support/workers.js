import path from 'node:path';
import { WorkerPool } from '../../app/scan/reads/worker-pool';
import { PROJECT } from './fixtures.js';

/** A real pool that also counts the files that its workers have judged. */
export class CountingPool extends WorkerPool {
  judged = 0;

  constructor(script = path.join(PROJECT, 'dist/worker.cjs')) {
    super(script);
  }

  async run(name, input) {
    const output = await super.run(name, input);
    if (name === 'checkFiles' && output) this.judged += input.length;
    return output;
  }
}
