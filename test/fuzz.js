/** `npm run fuzz -- [SECONDS] [SEED]`: feeds damaged files to every reader. A failure prints its seed and its bytes. */
import fc from 'fast-check';
import { importSource } from '../scripts/import-source.js';

const [seconds = 60, firstSeed = 1] = process.argv.slice(2).map(Number);
const RUNS_PER_SEED = 2000;
const SLOWEST_MS = 2000;
const MOST_MEMORY = 2 ** 30;

const { anyBytes, readWithEveryReader } = await importSource('test/support/inputs/mutations.js');

const property = fc.asyncProperty(anyBytes, async (bytes) => {
  const began = Date.now();
  await readWithEveryReader(bytes);
  if (Date.now() - began > SLOWEST_MS) throw new Error(`It took ${Date.now() - began} ms.`);
  if (process.memoryUsage.rss() > MOST_MEMORY) throw new Error('It took more than 1 GiB.');
});

let seed = firstSeed;
for (const end = Date.now() + seconds * 1000; Date.now() < end; seed++) {
  await fc.assert(property, { seed, numRuns: RUNS_PER_SEED, includeErrorInReport: true });
}
console.log(`${(seed - firstSeed) * RUNS_PER_SEED} inputs, seeds ${firstSeed} to ${seed - 1}: no failure.`);
