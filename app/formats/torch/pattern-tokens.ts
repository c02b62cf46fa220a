import { isTensor } from '../facts/tensors';
import { Machine } from '../pickle/machine';
import { Op } from '../pickle/opcodes';
import { LONGEST_PAYLOAD_READ } from '../pickle/read';
import { argsOf, isNode, itemsOf, type Value } from '../pickle/values';

/** The numbers and strings of a pickle that another save of the same run may have others for. */

type Sort = 'integer' | 'float' | 'text' | 'frame';

const SORTS: Partial<Record<Op, [sort: Sort, headBytes: number]>> = {
  [Op.BININT1]: ['integer', 2],
  [Op.BININT2]: ['integer', 3],
  [Op.BININT]: ['integer', 5],
  [Op.BINFLOAT]: ['float', 9],
  [Op.SHORT_BINUNICODE]: ['text', 2],
  [Op.BINUNICODE]: ['text', 5],
  // A frame's length follows from what is in it, and no reader here relies on it.
  [Op.FRAME]: ['frame', 9],
};

const FILE_PATH = /[/\\].*\.\w+$/;
const DEEPEST_TENSOR = 6;

/** One opcode with its argument. */
export interface Token {
  sort: Sort;
  start: number;
  end: number;
  /** In the pickle that was matched last. */
  value: number | string;
  /** In the pickle that was traced. */
  original: number | string;
  /** Something rests on its value, so another pickle must have the same. */
  isFixed?: boolean;
  /** It is a key that is a file's path, so only another such can stand in its place. */
  isPath?: boolean;
  /** It is a storage's count of elements. */
  isCount?: boolean;
}

/** Gives a token the value of the opcode at `at`. Returns where that ends, or -1 if it cannot stand in the token's place. */
export function takeValue(token: Token, bytes: Buffer, at: number): number {
  const op = bytes[at] as Op;
  const [sort, headBytes = 0] = SORTS[op] ?? [];
  let end = at + headBytes;
  if (sort !== token.sort || end > bytes.length) return -1;
  if (sort === 'text') {
    const length = bytes.readUIntLE(at + 1, headBytes - 1);
    if (length > LONGEST_PAYLOAD_READ || end + length > bytes.length) return -1;
    token.value = bytes.toString('utf8', end, (end += length));
    return !token.isPath || FILE_PATH.test(token.value) ? end : -1;
  }
  if (sort === 'float') token.value = bytes.readDoubleBE(at + 1);
  else if (op === Op.BININT) token.value = bytes.readInt32LE(at + 1);
  else if (sort === 'integer') token.value = bytes.readUIntLE(at + 1, headBytes - 1);
  return token.isCount && Number(token.value) < 0 ? -1 : end;
}

/** Leaves a placeholder where each number or string would be, and notes which of them something rests on. */
export class Tracer extends Machine {
  /** In the pickle's order, by their placeholders. */
  readonly tokens = new Map<Value | undefined, Token>();

  constructor(
    private readonly whole: Buffer,
    private readonly freesCounts: boolean,
  ) {
    super();
  }

  override apply(op: Op, bytes: Buffer, start: number, end: number): void {
    const { stack } = this;
    const [sort, headBytes = 0] = SORTS[op] ?? [];
    if (sort) {
      const base = bytes.byteOffset - this.whole.byteOffset;
      const at = base + (sort === 'text' ? start - headBytes : start - 1);
      const token: Token = { sort, start: at, end: base + end, value: 0, original: 0 };
      takeValue(token, this.whole, at);
      token.original = token.value;
      return void this.tokens.set(sort === 'frame' ? { kind: 'bytes' } : this.pushUnread(), token);
    }
    if (op === Op.STACK_GLOBAL) for (const slot of [stack.length - 2, stack.length - 1]) this.fixAt(stack, slot);
    else if (op === Op.SETITEM) this.noteKeyAt(stack.length - 2);
    else if (op === Op.SETITEMS || op === Op.DICT)
      for (let slot = this.floor(); slot < stack.length; slot += 2) this.noteKeyAt(slot);
    else if (op === Op.BINPERSID) this.noteStorage(itemsOf(stack.at(-1)));
    super.apply(op, bytes, start, end);
  }

  /** Puts a token's own value in the place of its placeholder, for good. */
  fixAt(values: Value[], index: number): void {
    const token = this.tokens.get(values[index]);
    if (!token) return;
    token.isFixed = true;
    values[index] = token.original;
  }

  /** Fixes every number and string of a tensor, since a signature rests on its shape and type. */
  fixTensor(value: Value | undefined, depth = 0): void {
    const token = this.tokens.get(value);
    if (token) token.isFixed = true;
    if (!isNode(value) || depth > DEEPEST_TENSOR) return;
    const state = value.kind === 'instance' ? value.state : undefined;
    for (const inner of [state, ...argsOf(value), ...itemsOf(value)]) this.fixTensor(inner, depth + 1);
  }

  /** The path under which a number is kept may change, as those of Lightning's best saves do. No other key may. */
  private noteKeyAt(slot: number): void {
    const [token, value] = [this.tokens.get(this.stack[slot]), this.stack[slot + 1]];
    const size = isTensor(value) ? argsOf(value)[2] : undefined;
    const isNumber = this.tokens.has(value) || (isNode(size) && size.kind === 'tuple' && size.items.length === 0);
    if (isNumber && typeof token?.original === 'string' && FILE_PATH.test(token.original)) token.isPath = true;
    else this.fixAt(this.stack, slot);
  }

  /** ('storage', class, key, device, count) */
  private noteStorage(id: Value[]): void {
    const count = this.tokens.get(id[4]);
    const isFree = this.freesCounts && count?.sort === 'integer' && Number(count.original) >= 0;
    if (isFree) count.isCount = true;
    for (let index = 0; index < id.length; index++) if (index !== 4 || !isFree) this.fixAt(id, index);
  }
}

const DEEPEST_FIGURE = 8;
const MOST_PARTS = 8;

/** A small traced value, such as a numpy scalar, as the last pickle that was matched has it. */
export function resolve(value: Value, tokens: Tracer['tokens'], depth = 0): Value {
  if (!isNode(value) || depth > DEEPEST_FIGURE) return value;
  const all = (values: Value[]): Value[] => values.slice(0, MOST_PARTS).map((one) => resolve(one, tokens, depth + 1));
  if (value.kind === 'instance') return { kind: 'instance', type: value.type, args: all(value.args) };
  if (value.kind === 'reference') return { kind: 'reference', id: resolve(value.id, tokens, depth + 1) };
  return value.kind === 'tuple' || value.kind === 'list'
    ? { kind: value.kind, items: all(value.items) }
    : (tokens.get(value)?.value ?? value);
}
