import { Op } from '../../pickle/opcodes';
import { textOpcode } from '../../pickle/rewrite';
import { countElements } from '../../tensors/flat-map';
import { DTYPES } from '../../tensors/pickled';
import type { Tensor } from '../../tensors/tensor-map';

/** The storage class of each type that has one. */
const STORAGE_CLASSES = new Map(Object.entries(DTYPES).map(([storage, dtype]) => [dtype, storage]));
const UNTYPED = /^(uint(16|32|64)|float8_e(4m3fn(uz)?|5m2(fnuz)?|8m0fnu))$/;

export const torchHasType = (dtype: string): boolean => STORAGE_CLASSES.has(dtype) || UNTYPED.test(dtype);

const ops = (...codes: Op[]): Buffer => Buffer.from(codes);
const global = (module: string, name: string): Buffer => Buffer.from(`c${module}\n${name}\n`);
const tuple = (...items: Buffer[]): Buffer => Buffer.concat([ops(Op.MARK), ...items, ops(Op.TUPLE)]);

function integer(value: number): Buffer {
  const isSmall = value < 2 ** 31;
  const bytes = isSmall ? Buffer.alloc(5, Op.BININT) : Buffer.of(Op.LONG1, 8, ...Buffer.alloc(8));
  if (isSmall) bytes.writeInt32LE(value, 1);
  else bytes.writeBigInt64LE(BigInt(value), 2);
  return bytes;
}

export interface StateDictEntry {
  key: string;
  tensor: Tensor;
  storage: { key: string; bytes: number };
}

function entryOpcodes({ key, tensor: { dtype, shape, strides, reach }, storage }: StateDictEntry): Buffer[] {
  const itemBytes = Number(/\d+/.exec(dtype)?.[0] ?? 8) / 8;
  const typed = STORAGE_CLASSES.get(dtype);
  const id = tuple(
    textOpcode('storage'),
    typed ? global('torch', `${typed}Storage`) : global('torch.storage', 'UntypedStorage'),
    textOpcode(storage.key),
    textOpcode('cpu'),
    integer(typed ? storage.bytes / itemBytes : storage.bytes),
  );
  const args = tuple(
    ...[id, ops(Op.BINPERSID), integer((reach?.start ?? 0) / itemBytes), tuple(...shape.map(integer))],
    tuple(...(strides ?? shape.map((_, axis) => countElements(shape.slice(axis + 1)))).map(integer)),
    // It needs no gradient, and has no hooks.
    ...[ops(Op.NEWFALSE), global('collections', 'OrderedDict'), ops(Op.EMPTY_TUPLE, Op.REDUCE)],
    ...(typed ? [] : [global('torch', dtype)]),
  );
  return [
    textOpcode(key),
    global('torch._utils', `_rebuild_tensor_v${typed ? 2 : 3}`),
    args,
    ops(Op.REDUCE, Op.SETITEM),
  ];
}

/** The `data.pkl` of a plain dictionary of tensors, which `torch.load` takes under `weights_only=True`. */
export const pickleStateDict = (entries: StateDictEntry[]): Buffer =>
  Buffer.concat([Buffer.of(Op.PROTO, 2, Op.EMPTY_DICT), ...entries.flatMap(entryOpcodes), ops(Op.STOP)]);
