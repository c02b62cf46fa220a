import fc from 'fast-check';
import { dcpMetadataReader } from '../../../app/formats/dcp/metadata';
import { readFileStore } from '../../../app/formats/filestore';
import { anyJson } from '../../../app/formats/json-file';
import { manifestReader } from '../../../app/formats/ocdbt/readers';
import { decodePointer } from '../../../app/formats/pointer-text';
import { dataReader } from '../../../app/formats/tensorflow/data';
import { readIndex } from '../../../app/formats/tensorflow/index-file';
import { readFileContents } from '../../../app/contents/file-contents';
import { bufferSource } from '../../../app/model/files/source';
import { planSalvage } from '../../../app/repair/salvage-plan';
import { builtInFormats } from '../../../main/engine/formats';
import { fixture } from '../fixtures.js';
import { checkFile, valuesOf } from '../registries.js';

export const CHECKPOINTS = [
  ...['step_100.pt', 'odd.pt', 'legacy.pt', 'protocol4.pt', 'scripted.pt', 'no-crc.pt', 'model.safetensors'],
  ...['model.npz', 'model-deflated.npz', 'model-protocol0.pkl', 'model-protocol2.pkl', 'model-protocol5.pkl'],
];
/** Each with a name that claims its format. */
export const OTHER_FORMATS = [
  ...['model.keras', 'model.weights.h5', 'model-earliest.h5', 'model-latest.h5', 'model.gguf'],
  ...['flax/checkpoint_100', 'tensorflow/ckpt-1.index', 'stable-baselines/agent_100_steps.zip'],
];
const OTHERS = ['dcp/step_100/.metadata', 'rendezvous', 'trainer/checkpoint-10/trainer_state.json', 'values.pt'];
const ONLY_THROUGH_A_LAYOUT = ['ocdbt/manifest.ocdbt', 'tensorflow/ckpt-1.data-00000-of-00001'];
const { data: bundle } = await readIndex(bufferSource(fixture('tensorflow/ckpt-1.index')));

const extreme = fc.constantFrom(...['ffffffff', 'ffffffffffffffff', '00000000', 'ffffff7f', '0000008000000000']);
const patch = fc.oneof(
  fc.uint8Array({ minLength: 1, maxLength: 3 }),
  extreme.map((hex) => Buffer.from(hex, 'hex')),
);
const place = fc.integer({ min: 0, max: 2 ** 24 });
const edit = fc.record({ kind: fc.constantFrom('put', 'put', 'put', 'insert', 'repeat', 'cut'), at: place, patch });

function applyEdit(bytes, { kind, at, patch }) {
  // Structure lies at both ends of a file, so two thirds of the edits go there.
  const near = (at >> 2) % Math.min(bytes.length + 1, 3000);
  const offset = [near, bytes.length - near, (at >> 2) % (bytes.length + 1)][at % 3];
  if (kind === 'cut') return bytes.subarray(0, offset);
  const middle = kind === 'repeat' ? bytes.subarray(offset, offset + patch[0]) : patch;
  return Buffer.concat([
    bytes.subarray(0, offset),
    middle,
    bytes.subarray(offset + (kind === 'put' ? patch.length : 0)),
  ]);
}

export const mutantsOf = (names) =>
  fc
    .tuple(fc.constantFrom(...names), fc.array(edit, { minLength: 1, maxLength: 4 }))
    .map(([name, edits]) => edits.reduce(applyEdit, fixture(name)));

/** Real files with a few edits, and pickles of random opcodes. */
export const anyBytes = fc.oneof(
  { weight: 9, arbitrary: mutantsOf([...CHECKPOINTS, ...OTHERS]) },
  { weight: 6, arbitrary: mutantsOf([...OTHER_FORMATS, ...ONLY_THROUGH_A_LAYOUT]) },
  { weight: 1, arbitrary: fc.uint8Array({ maxLength: 200 }).map((rest) => Buffer.from([0x80, 4, ...rest])) },
);

/** Gives the bytes to every reader. Throws if one does, or reads far more than there is. */
export async function readWithEveryReader(bytes) {
  const plain = bufferSource(bytes);
  let reads = 0;
  const counted =
    (call) =>
    (...args) => {
      if (++reads > 20_000) throw new Error('A reader does not stop.');
      return call(...args);
    };
  const source = { size: plain.size, read: counted(plain.read), fill: counted(plain.fill) };
  const findings = [
    await checkFile(source, 'torch', 'quick'),
    await checkFile(source, 'safetensors', 'deep'),
    await checkFile(source, 'likely', 'deep'),
    (await dcpMetadataReader.read(source, 'deep')).finding,
    (await anyJson.read(source, 'deep')).finding,
    (await manifestReader.read(source, 'deep')).finding,
    (await dataReader(bundle.variables).read(source, 'deep')).finding,
  ];
  await readFileContents(source, await builtInFormats.identify(source), true);
  await valuesOf(source);
  await planSalvage(source, builtInFormats);
  await readFileStore(source);
  decodePointer(bytes);
  return findings;
}
