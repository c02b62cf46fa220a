const SAFETENSORS_TYPES: Record<string, string> = {
  F8_E4M3: 'float8_e4m3fn',
  F8_E5M2: 'float8_e5m2',
  F8_E8M0: 'float8_e8m0fnu',
  F8_E4M3FNUZ: 'float8_e4m3fnuz',
  F8_E5M2FNUZ: 'float8_e5m2fnuz',
};
const SAFETENSORS_KINDS: Record<string, string> = { F: 'float', BF: 'bfloat', I: 'int', U: 'uint', C: 'complex' };

export const torchNameOf = (dtype: string): string =>
  SAFETENSORS_TYPES[dtype] ?? dtype.replace(/^[A-Z]+/, (kind) => SAFETENSORS_KINDS[kind] ?? kind).toLowerCase();
