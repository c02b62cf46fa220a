import {
  binaryInteger,
  escapedUnicode,
  PickleFault,
  quotedString,
  smallUnsigned,
  textFloat,
  textInteger,
} from './literals';
import { Op } from './opcodes';
import { typeName, isNode, type Bytes, type Instance, type Node, type Sequence, type Value } from './values';

const HIGHEST_PROTOCOL = 5;
const MOST_CLASSES = 1000;

/** A value that holds others, with how many levels deep it goes. */
type Container = Node & { levels: number };

const NO_VALUES: Value[] = [];
const EMPTY_TUPLE: Value = { kind: 'tuple', items: [] };

/** The pickle stack machine, minus everything that imports or calls. */
export class Machine {
  readonly references: Value[] = [];
  /** The classes and functions that it names. */
  readonly classes = new Set<string>();
  protected readonly stack: Value[] = [];
  private readonly marks: number[] = [];
  private readonly memo: (Value | undefined)[] = [];
  private memoCount = 0;
  /** How deeply the values so far are nested, or how many collections are open, whichever is more. */
  depth = 0;

  private noteClass(value: Value): Value {
    if (this.classes.size < MOST_CLASSES) this.classes.add(typeName(value));
    return value;
  }

  /** Notes that a container holds these values, and so lies a level above the deepest of them. */
  private nest<T extends Container>(container: T, values: Value[]): T {
    for (const value of values) {
      const levels = isNode(value) ? ((value as Partial<Container>).levels ?? 0) : 0;
      if (levels >= container.levels) container.levels = levels + 1;
    }
    if (container.levels > this.depth) this.depth = container.levels;
    return container;
  }

  private sequence(kind: Sequence['kind'], items: Value[]): Sequence {
    return this.nest({ kind, items, levels: 1 }, items);
  }

  private instance(type: Value, args: Value[]): Instance {
    return this.nest({ kind: 'instance', type, args, state: undefined, levels: 1 }, args);
  }

  /** Applies one opcode other than STOP. Its argument is `bytes[start:end]`, without a length or a last newline. */
  apply(op: Op, bytes: Buffer, start: number, end: number): void {
    switch (op) {
      case Op.PROTO:
        if (bytes.readUInt8(start) > HIGHEST_PROTOCOL) throw new PickleFault(`protocol ${bytes[start]} does not exist`);
        return;
      case Op.FRAME:
        return;

      case Op.MARK:
        return void (this.depth = Math.max(this.depth, this.marks.push(this.stack.length)));
      case Op.POP:
        return void (this.stack.length > this.floor() ? this.pop() : this.popToMark());
      case Op.POP_MARK:
        return void this.popToMark();
      case Op.READONLY_BUFFER:
        return void this.top();

      case Op.PUT:
      case Op.BINPUT:
      case Op.LONG_BINPUT:
        return this.remember(memoIndex(op, bytes, start, end));
      case Op.MEMOIZE:
        return this.remember(this.memoCount);

      case Op.APPEND:
        return this.extend('items', [this.pop()]);
      case Op.APPENDS:
      case Op.ADDITEMS:
        return this.extend('items', this.popToMark());
      case Op.SETITEM:
        return this.extend('pairs', this.popMany(2));
      case Op.SETITEMS:
        return this.extend('pairs', this.popPairs());
      case Op.BUILD:
        return this.build(this.pop());

      default:
        this.stack.push(this.produce(op, bytes, start, end));
    }
  }

  /** Stands in for an opcode whose payload is too long to be read, and may not all be in `bytes`. */
  stepOver(_op: Op, _bytes: Buffer, _start: number, _end: number): void {
    this.pushUnread();
  }

  /** Notes where the payload lies that has just been stepped over. */
  placeUnread(offset: number, length: number): void {
    Object.assign(this.top() as Bytes, { place: { offset, length } });
  }

  protected pushUnread(): Value {
    this.stack.push({ kind: 'bytes' });
    return this.top();
  }

  result(): Value {
    return this.pop();
  }

  /** For a pickle that ends early: its outermost dictionary, with the entries that were reached. */
  partialResult(): Value {
    const [outermost = null] = this.stack;
    if (!isNode(outermost) || outermost.kind !== 'dict') return outermost;
    const pending = this.stack.slice(
      1,
      this.marks.find((mark) => mark > 1),
    );
    return { kind: 'dict', pairs: outermost.pairs.concat(pending) };
  }

  private produce(op: Op, bytes: Buffer, start: number, end: number): Value {
    switch (op) {
      case Op.DUP:
        return this.top();
      case Op.GET:
      case Op.BINGET:
      case Op.LONG_BINGET:
        return this.recall(memoIndex(op, bytes, start, end));

      case Op.EMPTY_TUPLE:
        return EMPTY_TUPLE;
      case Op.TUPLE1:
      case Op.TUPLE2:
      case Op.TUPLE3:
        return this.sequence('tuple', this.popMany(op - Op.TUPLE1 + 1));
      case Op.TUPLE:
        return this.sequence('tuple', this.popToMark());
      case Op.EMPTY_LIST:
        return this.sequence('list', []);
      case Op.LIST:
        return this.sequence('list', this.popToMark());
      case Op.EMPTY_SET:
        return this.sequence('set', []);
      case Op.FROZENSET:
        return this.sequence('set', this.popToMark());
      case Op.EMPTY_DICT:
        return this.nest({ kind: 'dict', pairs: [], levels: 1 }, NO_VALUES);
      case Op.DICT: {
        const pairs = this.popPairs();
        return this.nest({ kind: 'dict', pairs, levels: 1 }, pairs);
      }

      case Op.STACK_GLOBAL: {
        const [module, name] = this.popMany(2);
        if (typeof module !== 'string' || typeof name !== 'string') throw new PickleFault('a class name is not text');
        return this.noteClass({ kind: 'global', name: `${module}.${name}` });
      }
      case Op.GLOBAL:
        return this.noteClass(literal(op, bytes, start, end));
      case Op.NEWOBJ_EX:
        this.pop();
        return this.call();
      case Op.REDUCE:
      case Op.NEWOBJ:
        return this.call();
      case Op.INST:
        return this.instance(literal(Op.GLOBAL, bytes, start, end), this.popToMark());
      case Op.OBJ: {
        const [type, ...args] = this.popToMark();
        if (type === undefined) throw new PickleFault('an object has no class');
        return this.instance(type, args);
      }

      case Op.PERSID:
        return this.refer(bytes.toString('latin1', start, end));
      case Op.BINPERSID:
        return this.refer(this.pop());

      default:
        return literal(op, bytes, start, end);
    }
  }

  protected floor(): number {
    return this.marks[this.marks.length - 1] ?? 0;
  }

  private need(count: number): void {
    if (this.stack.length - count < this.floor()) throw new PickleFault('an opcode lacks its operands');
  }

  private top(): Value {
    this.need(1);
    return this.stack[this.stack.length - 1] ?? null;
  }

  private pop(): Value {
    this.need(1);
    return this.stack.pop() ?? null;
  }

  private popMany(count: number): Value[] {
    this.need(count);
    return this.popFrom(this.stack.length - count);
  }

  private popToMark(): Value[] {
    const mark = this.marks.pop();
    if (mark === undefined) throw new PickleFault('a collection ends that never began');
    return this.popFrom(mark);
  }

  /** Faster than `splice`, which shrinks the stack only for it to grow again. */
  private popFrom(start: number): Value[] {
    const { stack } = this;
    const values = new Array<Value>(stack.length - start);
    for (let index = values.length - 1; index >= 0; index--) values[index] = stack.pop() as Value;
    return values;
  }

  private popPairs(): Value[] {
    const pairs = this.popToMark();
    if (pairs.length % 2 !== 0) throw new PickleFault('a key has no value');
    return pairs;
  }

  private remember(index: number): void {
    if (this.memo[index] === undefined) this.memoCount++;
    this.memo[index] = this.top();
  }

  private recall(index: number): Value {
    const value = this.memo[index];
    if (value === undefined) throw new PickleFault(`it refers to object ${index}, which it never defined`);
    return value;
  }

  private extend(field: 'items' | 'pairs', values: Value[]): void {
    const target = this.top();
    // An array that grows from nothing reserves room for 17, which a large pickle would pay millions of times.
    const joined = (into: Value[] | undefined): Value[] => {
      if (!into?.length) return values;
      for (const value of values) into.push(value);
      return into;
    };
    const node = isNode(target) ? target : undefined;
    if (node?.kind === 'instance') node[field] = joined(node[field]);
    else if (node?.kind === 'dict' && field === 'pairs') node.pairs = joined(node.pairs);
    else if ((node?.kind === 'list' || node?.kind === 'set') && field === 'items') node.items = joined(node.items);
    else throw new PickleFault('it adds to something that is no collection');
    this.nest(node as Container, values);
  }

  private build(state: Value): void {
    const target = this.top();
    if (!isNode(target)) throw new PickleFault('it sets attributes on a plain value');
    if (target.kind === 'instance') this.nest(target as Instance & Container, [state]).state = state;
  }

  private call(): Value {
    const args = this.pop();
    const type = this.pop();
    if (!isNode(type) || !isNode(args)) throw new PickleFault('it calls something that is no function');
    return this.instance(type, args.kind === 'tuple' ? args.items : [args]);
  }

  private refer(id: Value): Value {
    this.references.push(id);
    return { kind: 'reference', id };
  }
}

export function memoIndex(op: Op, bytes: Buffer, start: number, end: number): number {
  if (op !== Op.GET && op !== Op.PUT) return smallUnsigned(bytes, start, end - start);
  const index = textInteger(bytes.toString('latin1', start, end));
  if (typeof index !== 'number' || index < 0) throw new PickleFault('an object number is out of range');
  return index;
}

/** The value of an opcode that needs nothing from the stack. */
function literal(op: Op, bytes: Buffer, start: number, end: number): Value {
  switch (op) {
    case Op.NONE:
      return null;
    case Op.NEWTRUE:
      return true;
    case Op.NEWFALSE:
      return false;
    case Op.BININT1:
    case Op.BININT2:
      return smallUnsigned(bytes, start, end - start);
    case Op.BININT:
      return bytes.readInt32LE(start);
    case Op.LONG1:
    case Op.LONG4:
      return binaryInteger(bytes.subarray(start, end));
    case Op.INT:
    case Op.LONG: {
      const text = bytes.toString('latin1', start, end);
      // Before protocol 2, booleans are integers with a leading zero.
      return op === Op.INT && (text === '00' || text === '01') ? text === '01' : textInteger(text);
    }
    case Op.BINFLOAT:
      return bytes.readDoubleBE(start);
    case Op.FLOAT:
      return textFloat(bytes.toString('latin1', start, end));
    case Op.SHORT_BINUNICODE:
    case Op.BINUNICODE:
    case Op.BINUNICODE8:
      return bytes.toString('utf8', start, end);
    case Op.SHORT_BINSTRING:
    case Op.BINSTRING:
      return bytes.toString('latin1', start, end);
    case Op.UNICODE:
      return escapedUnicode(bytes.toString('latin1', start, end));
    case Op.STRING:
      return quotedString(bytes.toString('latin1', start, end));
    case Op.SHORT_BINBYTES:
    case Op.BINBYTES:
    case Op.BINBYTES8:
    case Op.BYTEARRAY8:
      return { kind: 'bytes', data: Buffer.from(bytes.subarray(start, end)) };
    case Op.NEXT_BUFFER:
      return { kind: 'bytes' };
    case Op.GLOBAL:
      return { kind: 'global', name: bytes.toString('utf8', start, end).replace('\n', '.') };
    case Op.EXT1:
    case Op.EXT2:
    case Op.EXT4:
      return { kind: 'global', name: `extension ${smallUnsigned(bytes, start, end - start)}` };
    default:
      throw new PickleFault(`0x${op.toString(16).padStart(2, '0')} is no opcode`);
  }
}
