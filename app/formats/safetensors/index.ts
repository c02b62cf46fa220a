import { readUint64 } from '../../model/files/source';
import { isAllZeros } from '../binary/zeros';
import type { Format } from '../format';
import { checkSafetensors, HEADER_LENGTH_BYTES, looksLikeSafetensors } from './check';
import { rebuildSafetensors } from './rebuild';
import { mapSafetensors } from './tensor-map';

export const safetensors: Format = {
  name: 'safetensors',
  names: [{ pattern: /\.safetensors$/i, claim: { key: 'safetensors', format: 'safetensors' } }],
  sniff: ({ bytes, claim }) => looksLikeSafetensors(bytes, !claim),
  check: (source, _head, depth) => checkSafetensors(source, depth),
  shortestBytes: HEADER_LENGTH_BYTES + 1,
  loaderError({ format, facts }, { size }, { bytes }) {
    if (size < HEADER_LENGTH_BYTES) return 'header too small';
    if (isAllZeros(bytes.subarray(0, 512))) return 'invalid JSON in header';
    if (!format && size > HEADER_LENGTH_BYTES) return 'header too large';
    if (HEADER_LENGTH_BYTES + readUint64(bytes, 0) > size) return 'invalid header length';
    return facts.tensors === undefined ? undefined : 'incomplete metadata, file not fully covered';
  },
  contents: mapSafetensors,
  values: true,
  salvage: rebuildSafetensors,
};
