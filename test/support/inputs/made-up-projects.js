import path from 'node:path';
import fc from 'fast-check';
import { fixture, step } from '../fixtures.js';
import { date, folder } from '../folders.js';

/** Makes up healthy projects. Each save lists its files in the order in which a job writes them. */

const [WEIGHTS, OPTIMIZER, SAMPLE] = ['weights.pt', 'optimizer.pt', 'sample.pt'].map(fixture);
const HOUR = 3600;
const some = (...values) => fc.constantFrom(...values);

/** The fixtures hold steps 100 to 300 and epochs 1 to 3. Other numbers get a state that holds no step. */
const counting = some(
  { label: 'step', numbers: [100, 200, 300], state: step },
  { label: 'epoch', numbers: [1, 2, 3], state: (epoch) => step(100 * epoch) },
  { label: '', numbers: [100, 200, 300], state: step },
  { label: 'iter', numbers: [800, 900, 1000, 1100], state: () => fixture('stepless.pt') },
  { label: 'epoch', numbers: [8, 9, 10], state: () => fixture('stepless.pt') },
);

const inFolder = (name, files) => files.map(([file, bytes]) => [`${name}/${file}`, bytes]);
const looseFiles = (files) => ({ files, names: files.map(([name]) => name) });

/** Each gives a save's `files`, and the `names` of which any may stand for it. */
const STYLES = {
  'one file': ({ stem, at, extension, state }) => looseFiles([[`${stem}_${at}${extension}`, state]]),
  'a metric in the name': ({ stem, at, state, index }) =>
    looseFiles([[`${stem}-${at}-val_loss=0.${97 - 7 * index}.ckpt`, state]]),
  'model and optimizer': ({ prefix, at, extension }) => ({
    files: [
      [`${prefix}model_${at}${extension}`, WEIGHTS],
      [`${prefix}optimizer_${at}${extension}`, OPTIMIZER],
    ],
    names: [`${prefix}model_${at}${extension}`],
  }),
  'two networks': ({ prefix, at, extension, state }) =>
    looseFiles(['G', 'D'].map((network) => [`${prefix}${network}_${at}${extension}`, state])),
  ranks: ({ stem, at, extension, state }) =>
    looseFiles([0, 1, 2].map((rank) => [`${stem}_${at}_rank${rank}${extension}`, state])),
  'a flat folder': ({ folderName, extension }) => ({
    files: inFolder(folderName, [
      [`model${extension}`, WEIGHTS],
      [`optimizer${extension}`, OPTIMIZER],
      ['meta.json', '{"note": "saved"}'],
    ]),
    names: [folderName],
  }),
  'a deep folder': ({ folderName, extension, state }) => ({
    files: inFolder(folderName, [
      [`actor/weights/net${extension}`, WEIGHTS],
      [`critic/all${extension}`, state],
      ['actor/adam.pkl', fixture('optimizer.pkl')],
      ['COMPLETE', ''],
    ]),
    names: [folderName],
  }),
  'a folder with no telling name in it': ({ folderName, state }) => ({
    files: inFolder(folderName, [
      ['node0/blob.dat', state],
      ['node1/blob.dat', state],
    ]),
    names: [folderName],
  }),
};

const SIDE_FILES = {
  'train.log': 'loss 0.3\n',
  'config.pt': fixture('config.pt'),
  'notes.txt.bak': 'old notes',
  'class_weights.pt': SAMPLE,
  'pretrained.pt': WEIGHTS,
  'tokens.bin': Buffer.from(Array.from({ length: 5000 }, (_, index) => (index * 37) % 251)),
  'samples/epoch_900.png': 'not really a picture',
};

const NO_RUNS = {
  'data/train/000001.pt': SAMPLE,
  'data/train/000002.pt': SAMPLE,
  'corpus/train.pt': 'Bom dia a todos.\nEste texto não é um modelo.\n',
  '.cache/huggingface/hub/models--org--tiny/snapshots/0a1b2c/model.safetensors': fixture('model.safetensors'),
  'src/train.py': 'import torch\n',
};

const run = fc.record({
  style: some(...Object.keys(STYLES)),
  counting,
  stem: some('checkpoint', 'ckpt', 'model', 'resnet50', 'my-unet', 'llama_7b'),
  separator: some('_', '-', '=', ''),
  width: some(0, 6),
  extension: some('.pt', '.pth', '.pth.tar'),
  nesting: some('', '/checkpoints', '/out/2026-03-01/weights'),
  /** How many saves each series falls short of the first, with which it overlaps in time. */
  shortfalls: some([0], [0], [0], [0, 1], [0, 0, 1]),
  keepsLast: some(2, 3, 9),
  copies: fc.subarray(['best', 'last']),
  sideFiles: fc.subarray(Object.keys(SIDE_FILES)),
  /** Only the first saves were evaluated. */
  evaluations: some(0, 0, 2),
});

export const projects = fc.record({
  runs: fc.array(run, { minLength: 1, maxLength: 3 }),
  others: fc.subarray(Object.keys(NO_RUNS)),
});

function savesOf(run, prefix, shortfall) {
  const { label, numbers, state } = run.counting;
  const saves = numbers.slice(0, numbers.length - shortfall).map((number, index) => {
    const digits = String(number).padStart(run.width, '0');
    const at = label ? `${label}${run.separator}${digits}` : digits;
    const folderName = `${prefix}${label || !prefix ? '' : 'step_'}${label || prefix ? at : `checkpoint-${at}`}`;
    const parts = { ...run, prefix, stem: prefix + run.stem, at, folderName, index, state: state(number) };
    const save = STYLES[run.style](parts);
    const evaluation = save.names[0] === folderName ? `${folderName}/eval/scores.json` : `${prefix}preds_${at}.pt`;
    return { ...save, evaluation: index < run.evaluations && evaluation, secondsAgo: (48 - index) * HOUR };
  });
  return saves.slice(-run.keepsLast);
}

/** Writes a project, and says for each run its `path` and its `series`: lists of saves, the oldest first. */
export function layOut({ runs, others }) {
  const root = folder(Object.fromEntries(others.map((name) => [name, NO_RUNS[name]])));
  const laid = runs.map((run, index) => {
    const place = `experiments/${'abc'[index]}-trial${run.nesting}`;
    const write = (name, bytes, secondsAgo) => {
      folder({ [`${place}/${name}`]: bytes }, root);
      for (let dated = name; dated !== '.'; dated = path.dirname(dated))
        date(path.join(root, place, dated), secondsAgo);
    };
    for (const name of run.sideFiles) write(name, SIDE_FILES[name], 50 * HOUR);
    const series = run.shortfalls.map((shortfall, seed, all) =>
      savesOf(run, all.length > 1 ? `seed${seed}_` : '', shortfall),
    );
    for (const { files, evaluation, secondsAgo } of series.flat()) {
      files.forEach(([name, bytes], order) => write(name, bytes, secondsAgo - order));
      if (evaluation) write(evaluation, evaluation.endsWith('.json') ? '{}' : SAMPLE, secondsAgo - 30);
    }
    // A job copies a save to these names once it is whole, so after a crash they hold the save before the newest.
    const before = series[0].at(-2);
    const copies = series.length === 1 && before.files.length === 1 ? run.copies : [];
    for (const copy of copies) {
      const name = `${copy}${path.extname(before.files[0][0]) === '.ckpt' ? '.ckpt' : run.extension}`;
      write(name, before.files[0][1], before.secondsAgo - 5);
      before.names.push(name);
    }
    return { path: place, series };
  });
  return { root, runs: laid };
}
