import { dcpShard } from './dcp/shard';
import type { Format } from './format';
import { gguf } from './gguf';
import { hdf5 } from './hdf5';
import { kerasZip } from './keras-zip';
import { msgpack } from './msgpack';
import { npz } from './npz';
import { plainPickle } from './pickle/plain-pickle';
import { safetensors } from './safetensors';
import { stableBaselinesZip } from './stable-baselines-zip';
import { tensorFlowData } from './tensorflow/data';
import { tensorFlowIndex } from './tensorflow/index-file';
import { torch, torchScript } from './torch';
import { torchLegacy } from './torch/legacy';
import { anyZip } from './zip/check';

/** The built-in formats, in the order in which they are sniffed. */
export const FORMATS: Format[] = [
  torchLegacy,
  safetensors,
  torch,
  torchScript,
  npz,
  kerasZip,
  stableBaselinesZip,
  hdf5,
  gguf,
  tensorFlowIndex,
  tensorFlowData,
  plainPickle,
  msgpack,
  dcpShard,
  anyZip,
];
