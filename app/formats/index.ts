import { dcpShard } from './dcp/shard';
import type { Format } from './format';
import { npz } from './npz';
import { plainPickle } from './plain-pickle';
import { safetensors } from './safetensors';
import { torch, torchScript } from './torch';
import { torchLegacy } from './torch-legacy';
import { anyZip } from './zip/check';

/** The built-in formats, in the order in which they are sniffed. */
export const FORMATS: Format[] = [torchLegacy, safetensors, torch, torchScript, npz, plainPickle, dcpShard, anyZip];
