import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { checkpointOf, writeCheckpoint } from '../bench/checkpoints.js';
import { date, scratch } from '../support/folders.js';
import { cli } from '../support/processes.js';

// A rate cap makes the engine read as it does on a mount, and hand buffers to its workers.
test.for(['--all', '--max-rate=100000'])(
  'workers find one NaN, and one flipped bit, in files of 50 MB (%s)',
  async (flag) => {
    const root = scratch();
    const segments = checkpointOf({ tensors: 3, floats: 4_500_001 });
    const nan = Buffer.from(Float32Array.of(NaN).buffer);
    for (const name of ['whole.pt', 'flipped.pt']) writeCheckpoint(path.join(root, name), segments);
    const flipped = fs.readFileSync(path.join(root, 'flipped.pt'));
    flipped[25_000_000] ^= 1;
    fs.writeFileSync(path.join(root, 'flipped.pt'), flipped);
    const header = JSON.stringify({ wide: { dtype: 'F32', shape: [12_500_000], data_offsets: [0, 50_000_000] } });
    const length = Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer);
    fs.writeFileSync(
      path.join(root, 'nan.safetensors'),
      Buffer.concat([length, Buffer.from(header), Buffer.alloc(50_000_000 - 4, 1), nan]),
    );
    for (const name of fs.readdirSync(root)) date(path.join(root, name), 86_400);

    expect(JSON.parse((await cli(['scan', root, '--values', '--json', flag])).stdout).items).toMatchObject([
      { path: 'flipped.pt', status: 'corrupt', reason: expect.stringContaining('model.layers.1.weight') },
      { path: 'nan.safetensors', nanTensors: ['wide'] },
      { path: 'whole.pt', status: 'healthy', check: 'deep', nanTensors: [] },
    ]);
  },
);
