import { bufferSource } from '../../model/files/source';
import { asStorage } from '../facts/tensors';
import { smallUnsigned } from './literals';
import { Machine, memoIndex } from './machine';
import { LENGTH_BYTES, LINES, Op } from './opcodes';
import { readPickle } from './read';

/** The opcodes that leave one value on the stack, with the values that they are made from in their places. */
interface Expression {
  parts: (Buffer | Expression | { defines: number } | { recalls: Expression; as: number })[];
  /** It is a lost storage, or was to be made from one. */
  lost?: boolean;
  /** A tuple with something lost in it, so that no call can be made with it. */
  tainted?: boolean;
  /** It is, or was to be made from, a storage of one parameter's optimizer state. */
  isState?: boolean;
  /** For a dictionary: whether it has lost such an entry, and whether it has kept any. */
  lostState?: boolean;
  hasEntries?: boolean;
  integer?: number;
}

export interface Losses {
  isLost(storage: string): boolean;
  isOptimizerState(storage: string): boolean;
}

const opcode = (op: Op): Buffer => Buffer.of(op);

function withIndex(op: Op, index: number): Buffer {
  const bytes = Buffer.alloc(5, op);
  bytes.writeUInt32LE(index, 1);
  return bytes;
}

/**
 * An optimizer starts a parameter afresh if it has no state for it, but fails on half of one. Under the same number as
 * text, what is left stays in the file, and `load_state_dict` gives it to no parameter.
 */
function keyFor(key: Expression, value: Expression): Expression {
  if (key.integer === undefined || !value.lostState || !value.hasEntries) return key;
  const text = Buffer.from(String(key.integer));
  return { parts: [withIndex(Op.BINUNICODE, text.length), text] };
}

/** Takes keys and values in turn for a dictionary, and gives back those that stay in it. */
function keptPairs(values: Expression[], dictionary: Expression): Expression[] {
  const kept: Expression[] = [];
  for (let index = 0; index + 1 < values.length; index += 2) {
    const [key, value] = [values[index], values[index + 1]] as [Expression, Expression];
    if (key.lost || value.lost) dictionary.lostState ||= value.isState;
    else kept.push(keyFor(key, value), value);
  }
  dictionary.hasEntries ||= kept.length > 0;
  return kept;
}

const OPERANDS: Partial<Record<Op, number>> = {
  [Op.TUPLE1]: 1,
  [Op.TUPLE2]: 2,
  [Op.TUPLE3]: 3,
  [Op.STACK_GLOBAL]: 2,
  [Op.REDUCE]: 2,
  [Op.NEWOBJ]: 2,
  [Op.NEWOBJ_EX]: 3,
  [Op.BINPERSID]: 1,
};
const INTEGERS = [Op.BININT1, Op.BININT2, Op.BININT];
const TUPLES = [Op.TUPLE, Op.TUPLE1, Op.TUPLE2, Op.TUPLE3];

/** Runs beside the ordinary machine, which has by then accepted each opcode, and keeps the opcodes as a tree. */
class Recorder extends Machine {
  readonly expressions: Expression[] = [];
  protocol: Buffer = Buffer.alloc(0);
  private readonly starts: number[] = [];
  private readonly defined = new Map<number, Expression>();

  constructor(
    private readonly whole: Buffer,
    private readonly losses: Losses,
  ) {
    super();
  }

  override apply(op: Op, bytes: Buffer, start: number, end: number): void {
    super.apply(op, bytes, start, end);
    this.record(op, bytes, start, end);
  }

  override stepOver(op: Op, bytes: Buffer, start: number, end: number): void {
    super.stepOver(op, bytes, start, end);
    this.record(op, bytes, start, end);
  }

  private record(op: Op, bytes: Buffer, start: number, end: number): void {
    const base = bytes.byteOffset - this.whole.byteOffset;
    const raw = this.whole.subarray(base + start - 1 - (LENGTH_BYTES[op] ?? 0), base + end + Math.sign(LINES[op] ?? 0));
    const stack = this.expressions;
    const top = (): Expression => stack.at(-1) as Expression;
    const marked = (): Expression[] => stack.splice(this.starts.pop() ?? 0);
    const extend = (before: Buffer[], values: Expression[]): void => {
      if (values.length > 0) top().parts.push({ parts: [...before, ...values, raw] });
    };

    switch (op) {
      case Op.PROTO:
        return void (this.protocol = raw);
      // Frames are optional, and their lengths would be wrong.
      case Op.FRAME:
        return;
      case Op.MARK:
        return void this.starts.push(stack.length);
      case Op.PUT:
      case Op.BINPUT:
      case Op.LONG_BINPUT:
      case Op.MEMOIZE: {
        const defines = op === Op.MEMOIZE ? this.defined.size : memoIndex(op, bytes, start, end);
        this.defined.set(defines, top());
        return void top().parts.push({ defines });
      }
      case Op.GET:
      case Op.BINGET:
      case Op.LONG_BINGET: {
        const index = memoIndex(op, bytes, start, end);
        const recalls = this.defined.get(index) as Expression;
        return void stack.push({ ...recalls, parts: [{ recalls, as: index }] });
      }
      case Op.SETITEM:
        return extend([], keptPairs(stack.splice(-2), top()));
      case Op.SETITEMS:
        return extend([opcode(Op.MARK)], keptPairs(marked(), top()));
      case Op.APPEND:
        return extend([], stack.splice(-1));
      case Op.APPENDS:
      case Op.ADDITEMS:
        return extend([opcode(Op.MARK)], marked());
      case Op.BUILD: {
        const state = stack.splice(-1);
        top().lost ||= state.some(({ lost, tainted }) => lost || tainted);
        return extend([], state);
      }
      case Op.READONLY_BUFFER:
        return void top().parts.push(raw);
      case Op.POP:
      case Op.POP_MARK:
      case Op.DUP:
      case Op.PERSID:
        throw new Unprunable();
      default: {
        const count = OPERANDS[op] ?? 0;
        const isMarked = [Op.TUPLE, Op.LIST, Op.DICT, Op.FROZENSET, Op.INST, Op.OBJ].includes(op);
        const made: Expression = { parts: [] };
        const values =
          op === Op.DICT ? keptPairs(marked(), made) : isMarked ? marked() : stack.splice(stack.length - count);
        const isHurt = values.some(({ lost, tainted }) => lost || tainted);
        const isCall = !TUPLES.includes(op) && ![Op.LIST, Op.DICT, Op.FROZENSET].includes(op);
        const storage = op === Op.BINPERSID ? asStorage(this.references.at(-1) ?? null) : undefined;
        const lost = (isCall && isHurt) || (storage && this.losses.isLost(storage.key));
        stack.push({
          ...made,
          isState: storage ? this.losses.isOptimizerState(storage.key) : values.some(({ isState }) => isState),
          integer: INTEGERS.includes(op) ? smallUnsigned(bytes, start, end - start) : undefined,
          parts: [...(isMarked ? [opcode(Op.MARK)] : []), ...values, raw],
          lost,
          tainted: isHurt && TUPLES.includes(op),
        });
      }
    }
  }
}

class Unprunable extends Error {}

/** A value that was first made inside something lost is made where it is next used. */
function write(root: Expression): Buffer[] {
  const output: Buffer[] = [];
  const written = new Set<number>();
  const pending: Expression['parts'] = [root];
  for (let part; (part = pending.pop());) {
    if (Buffer.isBuffer(part)) output.push(part);
    else if ('defines' in part) {
      written.add(part.defines);
      output.push(withIndex(Op.LONG_BINPUT, part.defines));
    } else if ('recalls' in part)
      pending.push(written.has(part.as) ? withIndex(Op.LONG_BINGET, part.as) : part.recalls);
    else if (part.lost) output.push(opcode(Op.NONE));
    else for (const inner of part.parts.toReversed()) pending.push(inner);
  }
  return output;
}

/**
 * Rewrites a pickle without the tensors whose storages are lost. A dictionary loses the entry. A list or a tuple gets
 * `None`, so that the other items keep their places. All else keeps its own opcodes, so a loader that accepted the
 * original accepts this. Nothing if the pickle is of a kind that cannot be taken apart.
 */
export async function prunePickle(bytes: Buffer, losses: Losses): Promise<Buffer | undefined> {
  const recorder = new Recorder(bytes, losses);
  try {
    const { outcome } = await readPickle(bufferSource(bytes), 0, recorder);
    const root = recorder.expressions.at(-1);
    return outcome === 'whole' && root && !root.lost
      ? Buffer.concat([recorder.protocol, ...write(root), opcode(Op.STOP)])
      : undefined;
  } catch (error) {
    if (error instanceof Unprunable) return undefined;
    throw error;
  }
}
