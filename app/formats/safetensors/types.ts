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

const ALL_TYPES = 'BOOL U8 I8 U16 I16 U32 I32 U64 I64 F16 BF16 F32 F64 C64 F4 F6_E2M3 F6_E3M2'.split(' ');
const BY_TORCH_NAME = new Map(
  [...ALL_TYPES, ...Object.keys(SAFETENSORS_TYPES)].map((type) => [torchNameOf(type), type]),
);

/** Nothing for a type that the format lacks. */
export const safetensorsNameOf = (dtype: string): string | undefined => BY_TORCH_NAME.get(dtype);
