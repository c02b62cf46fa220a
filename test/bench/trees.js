import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { checkpointOf, writeCheckpoint } from './checkpoints.js';

const [ARCHITECTURES, SAVES] = [8, 20];

const backdate = (root) => execFileSync('find', [root, '-exec', 'touch', '-d', 'yesterday', '{}', '+']);

/** Makes it only the first time that it is asked for. */
function once(root, fill) {
  if (fs.existsSync(root)) return root;
  fs.mkdirSync(root, { recursive: true });
  fill(root);
  backdate(root);
  return root;
}

/** Hard links to these keep a tree small. Each has its own step and loss, as a run's saves do. */
const originals = (home) =>
  once(path.join(home, 'originals'), (root) => {
    for (let kind = 0; kind < ARCHITECTURES; kind++) {
      for (let save = 0; save <= SAVES; save++) {
        writeCheckpoint(
          path.join(root, `${kind}-${save}`),
          checkpointOf({ floats: 2048 + 16 * kind, step: 100 * save || 1 }),
        );
      }
      fs.truncateSync(path.join(root, `${kind}-0`), 300_000 * (kind + 1));
    }
  });

/** Runs of 20 saves of 300 tensors, with logs. 2% are torn, 1% have a temp file and 1% a backup. */
export const manyRuns = (home, runs) =>
  once(path.join(home, `runs-${runs}`), (root) => {
    for (let run = 0; run < runs; run++) {
      const [checkpoints, logs] = ['checkpoints', 'logs'].map((name) =>
        path.join(root, `project-${Math.floor(run / 25)}/run-${run}`, name),
      );
      for (const folder of [checkpoints, logs]) fs.mkdirSync(folder, { recursive: true });
      for (let rank = 0; rank < 12; rank++) fs.writeFileSync(path.join(logs, `rank${rank}.log`), 'loss: 2.31\n');
      for (let save = 1; save <= SAVES; save++) {
        const place = (from, ending = '') =>
          fs.linkSync(
            path.join(originals(home), `${run % ARCHITECTURES}-${from}`),
            path.join(checkpoints, `step_${100 * save}.pt${ending}`),
          );
        const roll = ((run * SAVES + save) * 37) % 101;
        place(roll < 2 ? 0 : save);
        if (roll === 2) place(0, '.tmp');
        if (roll === 3) place(save, '.bak');
      }
    }
  });

export const largeFiles = (home) =>
  once(path.join(home, 'large'), (root) => {
    for (const step of [100, 200, 300])
      writeCheckpoint(path.join(root, `step_${step}.pt`), checkpointOf({ floats: 1_250_000, step }));
  });

/** 5 GB, so that its offsets need zip64. */
export const hugeFile = (home) =>
  once(path.join(home, 'huge'), (root) =>
    writeCheckpoint(path.join(root, 'model.pt'), checkpointOf({ tensors: 20, floats: 62_500_000 })),
  );

/** One run, since that is the longest list that the window can be asked to show. */
export const longRun = (home, count) =>
  once(path.join(home, 'long'), (root) => {
    const original = (index) => path.join(root, `step_${index - (index % 20_000)}.pt`);
    for (let index = 0; index < count; index++) {
      if (index % 20_000 === 0)
        writeCheckpoint(original(index), checkpointOf({ tensors: 2, floats: 8 + index / 1000, step: index + 1 }));
      else fs.linkSync(original(index), path.join(root, `step_${index}.pt`));
    }
  });

export const LARGE_JOBS = path.join(import.meta.dirname, 'large_jobs.py');

/** A tree that `large_jobs.py` writes, with an interpreter that has PyTorch. */
export const writtenByPyTorch = (home, python, what, ...numbers) =>
  once(path.join(home, [what, ...numbers].join('-')), (root) =>
    execFileSync(python, ['-B', LARGE_JOBS, what, root, ...numbers.map(String)]),
  );

/** Files that are each past one limit, by a folder's name. */
export const pastLimits = (home) =>
  once(path.join(home, 'limits'), (root) => {
    const pickle = (body) => Buffer.concat([Buffer.from('\x80\x02](', 'latin1'), body, Buffer.from('e.')]);
    const header = Buffer.from(`12345678{"a":${'['.repeat(20_000_000)}${']'.repeat(20_000_000)}}`);
    header.writeBigUInt64LE(BigInt(header.length - 8));
    const files = {
      'empty dicts/model.pkl': pickle(Buffer.alloc(60_000_000, '}')),
      'opcodes/model.pkl': pickle(Buffer.alloc(140_000_000, 'N0')),
      'nested header/model.safetensors': header,
    };
    for (const [name, bytes] of Object.entries(files)) {
      fs.mkdirSync(path.join(root, path.dirname(name)));
      fs.writeFileSync(path.join(root, name), bytes);
    }
  });
