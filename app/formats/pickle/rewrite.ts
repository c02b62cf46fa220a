import { bufferSource } from '../../model/files/source';
import { asStorage } from '../facts/tensors';
import { smallUnsigned } from './literals';
import { Machine, memoIndex } from './machine';
import { LENGTH_BYTES, LINES, Op } from './opcodes';
import { readPickle } from './read';
import { isNode, type Node, type Value } from './values';

/** The opcodes that leave one value on the stack, with the values that they are made from in their places. */
interface Expression {
  parts: (Buffer | Expression | Members | { defines: number } | { recalls: Expression; as: number })[];
  value?: Value;
  /** The key of the storage that it is. */
  storage?: string;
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

/** What one opcode adds to a list, or keys and values in turn that it adds to a dictionary. */
interface Members {
  of: Value | undefined;
  members: Expression[];
  arePairs: boolean;
}

export interface Edits {
  /** The value to write. By default, the whole. */
  root?: Node;
  /** For a dictionary's key or a list's item: new text for it, or null to leave the entry out. */
  members?: Map<Value | undefined, Map<Value | undefined, string | null>>;
}

export interface RecordedPickle {
  value: Value;
  write(edits?: Edits): { bytes: Buffer; storages: Set<string> };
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

export const textOpcode = (text: string): Buffer =>
  Buffer.concat([withIndex(Op.BINUNICODE, Buffer.byteLength(text)), Buffer.from(text)]);

/**
 * An optimizer starts a parameter afresh if it has no state for it, but fails on half of one. Under the same number as
 * text, what is left stays in the file, and `load_state_dict` gives it to no parameter.
 */
function keyFor(key: Expression, value: Expression): Expression {
  if (key.integer === undefined || !value.lostState || !value.hasEntries) return key;
  return { parts: [textOpcode(String(key.integer))] };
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
  readonly makers = new Map<Node, Expression>();
  protocol: Buffer = Buffer.alloc(0);
  private readonly starts: number[] = [];
  private readonly defined = new Map<number, Expression>();

  constructor(
    private readonly whole: Buffer,
    private readonly losses?: Losses,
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
    const extend = (members: Expression[], arePairs: boolean): void =>
      void top().parts.push({ of: top().value, members, arePairs });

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
        return extend(keptPairs(stack.splice(-2), top()), true);
      case Op.SETITEMS:
        return extend(keptPairs(marked(), top()), true);
      case Op.APPEND:
        return extend(stack.splice(-1), false);
      case Op.APPENDS:
        return extend(marked(), false);
      case Op.ADDITEMS: {
        const items = marked();
        return void top().parts.push({ parts: [opcode(Op.MARK), ...items, raw] });
      }
      case Op.BUILD: {
        const state = stack.splice(-1);
        top().lost ||= state.some(({ lost, tainted }) => lost || tainted);
        return void top().parts.push(...state, raw);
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
        const lost = (isCall && isHurt) || (storage && this.losses?.isLost(storage.key));
        const value = this.stack.at(-1);
        stack.push({
          ...made,
          value,
          storage: storage?.key,
          isState: storage ? this.losses?.isOptimizerState(storage.key) : values.some(({ isState }) => isState),
          integer: INTEGERS.includes(op) ? smallUnsigned(bytes, start, end - start) : undefined,
          parts: [...(isMarked ? [opcode(Op.MARK)] : []), ...values, raw],
          lost,
          tainted: isHurt && TUPLES.includes(op),
        });
        if (isNode(value)) this.makers.set(value, top());
      }
    }
  }
}

class Unprunable extends Error {}

function edited({ of, members, arePairs }: Members, edits: Edits): Expression['parts'] {
  const [changes, width] = [edits.members?.get(of), arePairs ? 2 : 1];
  const kept = members.flatMap((member, index) => {
    const change = changes?.get(members[index - (index % width)]?.value);
    return change === null ? [] : change === undefined || index % width > 0 ? member : textOpcode(change);
  });
  return kept.length === 0 ? [] : [opcode(Op.MARK), ...kept, opcode(arePairs ? Op.SETITEMS : Op.APPENDS)];
}

/** A value that was first made inside something lost or left out is made where it is next used. */
function write(root: Expression, protocol: Buffer, edits: Edits): ReturnType<RecordedPickle['write']> {
  const [output, storages, written] = [[protocol], new Set<string>(), new Set<number>()];
  const pending: Expression['parts'] = [root];
  for (let part; (part = pending.pop());) {
    if (Buffer.isBuffer(part)) output.push(part);
    else if ('defines' in part) {
      written.add(part.defines);
      output.push(withIndex(Op.LONG_BINPUT, part.defines));
    } else if ('recalls' in part)
      pending.push(written.has(part.as) ? withIndex(Op.LONG_BINGET, part.as) : part.recalls);
    else if ('members' in part) pending.push({ parts: edited(part, edits) });
    else if (part.lost) output.push(opcode(Op.NONE));
    else {
      if (part.storage !== undefined) storages.add(part.storage);
      for (const inner of part.parts.toReversed()) pending.push(inner);
    }
  }
  return { bytes: Buffer.concat([...output, opcode(Op.STOP)]), storages };
}

/**
 * Takes a pickle apart, to write it again with edits, and without the tensors whose storages are lost. A dictionary
 * loses such an entry. A list or a tuple gets `None`, so that the other items keep their places. All else keeps its own
 * opcodes, so a loader that accepted the original accepts this. Nothing if the pickle cannot be taken apart.
 */
export async function recordPickle(bytes: Buffer, losses?: Losses): Promise<RecordedPickle | undefined> {
  const recorder = new Recorder(bytes, losses);
  try {
    const reading = await readPickle(bufferSource(bytes), 0, recorder);
    const whole = recorder.expressions.at(-1);
    if (reading.outcome !== 'whole' || !whole || whole.lost) return undefined;
    return {
      value: reading.value,
      write: (edits = {}) => write((edits.root && recorder.makers.get(edits.root)) ?? whole, recorder.protocol, edits),
    };
  } catch (error) {
    if (error instanceof Unprunable) return undefined;
    throw error;
  }
}
