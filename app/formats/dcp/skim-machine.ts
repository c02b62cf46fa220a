/**
 * The pickle machine for a distributed checkpoint's metadata, which has millions of small objects. It makes none of
 * them: a value is a kind and a number on a stack, and of a dictionary only the few fields that matter are kept. At
 * anything that it cannot follow exactly it throws `Unusual`, and the general machine reads the file instead.
 */
import { PickleFault } from '../pickle/literals';
import { Op } from '../pickle/opcodes';
import { LONGEST_PAYLOAD_READ } from '../pickle/read';
import { SpanCollector } from './spans';
import { TextTable } from './text-table';

export class Unusual extends Error {}

/** A tag holds the kind in its low bits. Above them is a text's number, or that of a class's or an instance's name. */
const KIND_BITS = 4;
const KIND_MASK = 15;
const enum Kind {
  /** `None`, a boolean, or any number but a count. */
  Plain = 1,
  Count,
  Text,
  // The rest are objects.
  Class,
  Bytes,
  EmptyTuple,
  Tuple,
  EmptyList,
  List,
  Dict,
  Instance,
  /** An object whose contents are not followed, since it was recalled or is of an odd make. */
  Hidden,
}

/** The keys that are followed. They are the first texts, so a key's number is its field's. */
const FIELDS = [
  'fqn',
  'relative_path',
  'offset',
  'length',
  'transform_descriptors',
  'state_dict_metadata',
  'storage_data',
];
const enum Field {
  Key,
  Path,
  Offset,
  Length,
  Transforms,
  Entries,
  Storage,
}
const FIELD_COUNT = 7;
const NO_NAME = FIELD_COUNT;
const MOST_SLOTS = 2 ** 16;
const MOST_TEXTS = 1_000_000;
const MEMO_PAGE_BITS = 16;
const MEMO_PAGE = 2 ** MEMO_PAGE_BITS;
/** No opcode that is followed is longer. */
export const LONGEST_OPCODE = LONGEST_PAYLOAD_READ + 5;

export interface Skimmed {
  /** Each key of the state, and whether it is a tensor's. */
  entries: Map<string, boolean>;
  spans: SpanCollector;
  texts: string[];
}

export class SkimMachine {
  opcodes = 0;
  /** Where in the last window it stopped. */
  at = 0;
  private readonly table = new TextTable([...FIELDS, '']);
  private readonly tags = new Int32Array(MOST_SLOTS);
  /** A count's value. For a dictionary, the field whose entries it collects, or 0. */
  private readonly numbers = new Float64Array(MOST_SLOTS);
  /** For a dictionary or an instance, a bit for each field that it has. */
  private readonly present = new Uint8Array(MOST_SLOTS);
  /** NaN for a field of the wrong kind. */
  private readonly fields = new Float64Array(MOST_SLOTS * FIELD_COUNT);
  private readonly marks: number[] = [];
  private memoCount = 0;
  private size = 0;
  private readonly entries = new Map<string, boolean>();
  private readonly spans = new SpanCollector();
  /** A bit for each large dictionary that has begun. */
  private collected = 0;
  private isUnbuilt = true;

  /** `memo` holds pages that an earlier machine is done with, and takes any more that this one needs. */
  constructor(private readonly memo: Int32Array[]) {}

  /** Whether the outermost value is an object that has no attributes yet, so that a fault leaves nothing to describe. */
  get isBare(): boolean {
    return this.size > 0 && this.kindAt(0) === Kind.Instance && this.isUnbuilt;
  }

  /** Runs the opcodes that start before `until`. Says whether it met STOP, or an opcode that the bytes do not hold whole. */
  run(bytes: Buffer, until: number): 'stop' | 'cut' | undefined {
    const { tags, numbers, present, marks, memo } = this;
    const { length } = bytes;
    let { size, memoCount, opcodes } = this;
    let floor = marks.at(-1) ?? 0;
    let at = 0;
    try {
      for (; at < until; opcodes++) {
        const op = bytes[at] as Op;
        if (size + 1 >= MOST_SLOTS) throw new Unusual();
        switch (op) {
          case Op.MEMOIZE: {
            if (size <= floor) throw lackOfOperands();
            if (memoCount >>> MEMO_PAGE_BITS === memo.length) memo.push(new Int32Array(MEMO_PAGE));
            (memo[memoCount >>> MEMO_PAGE_BITS] as Int32Array)[memoCount++ & (MEMO_PAGE - 1)] = tags[
              size - 1
            ] as number;
            at++;
            break;
          }
          case Op.BINGET:
          case Op.LONG_BINGET: {
            const next = at + (op === Op.BINGET ? 2 : 5);
            if (next > length) return 'cut';
            const index = op === Op.BINGET ? (bytes[at + 1] as number) : int32At(bytes, at + 1) >>> 0;
            if (index >= memoCount) throw new PickleFault(`it refers to object ${index}, which it never defined`);
            const tag = (memo[index >>> MEMO_PAGE_BITS] as Int32Array)[index & (MEMO_PAGE - 1)] as number;
            const kind: Kind = tag & KIND_MASK;
            if (kind === Kind.Count) throw new Unusual();
            // It may have been filled since it was remembered, and filling it now would change what was collected.
            tags[size++] = kind >= Kind.EmptyList ? Kind.Hidden : tag;
            at = next;
            break;
          }
          case Op.MARK:
            if (marks.push((floor = size)) > MOST_SLOTS) throw new Unusual();
            at++;
            break;
          case Op.BININT1:
          case Op.BININT2:
          case Op.BININT: {
            const next = at + (op === Op.BININT1 ? 2 : op === Op.BININT2 ? 3 : 5);
            if (next > length) return 'cut';
            const low = bytes[at + 1] as number;
            const value =
              op === Op.BININT1
                ? low
                : op === Op.BININT2
                  ? low | ((bytes[at + 2] as number) << 8)
                  : int32At(bytes, at + 1);
            numbers[size] = value;
            tags[size++] = value < 0 ? Kind.Plain : Kind.Count;
            at = next;
            break;
          }
          case Op.EMPTY_TUPLE:
            tags[size++] = Kind.EmptyTuple;
            at++;
            break;
          case Op.TUPLE1:
          case Op.TUPLE2:
          case Op.TUPLE3:
            if (size - (op - Op.TUPLE1 + 1) < floor) throw lackOfOperands();
            size -= op - Op.TUPLE1;
            tags[size - 1] = Kind.Tuple;
            at++;
            break;
          case Op.REDUCE:
          case Op.NEWOBJ: {
            if (size - 2 < floor) throw lackOfOperands();
            const type = tags[--size - 1] as number;
            if ((type & KIND_MASK) < Number(Kind.Class) || this.kindAt(size) < Kind.Class)
              throw new PickleFault('it calls something that is no function');
            const name = (type & KIND_MASK) === Number(Kind.Class) ? type >> KIND_BITS : NO_NAME;
            tags[size - 1] = (name << KIND_BITS) | Kind.Instance;
            present[size - 1] = 0;
            at++;
            break;
          }
          case Op.EMPTY_DICT: {
            // The outermost object's attributes are the third value on the stack and those after it.
            const isOutermost = marks.length === 1 && floor === 2 && (size & 1) === 1;
            numbers[size] = isOutermost ? this.fieldToCollect(size - 1) : 0;
            present[size] = 0;
            tags[size++] = Kind.Dict;
            at++;
            break;
          }
          case Op.SETITEMS: {
            const from = this.popMark();
            floor = marks.length === 0 ? 0 : (marks[marks.length - 1] as number);
            if (((size - from) & 1) !== 0) throw new PickleFault('a key has no value');
            if (from <= floor) throw lackOfOperands();
            this.setItems(from, size);
            size = from;
            at++;
            break;
          }
          case Op.BUILD:
            if (size - 2 < floor) throw lackOfOperands();
            this.build(--size);
            at++;
            break;
          case Op.SHORT_BINUNICODE: {
            const next = at + 2 + (bytes[at + 1] ?? 0);
            if (next > length) return 'cut';
            tags[size++] = (this.table.numberOf(bytes, at + 2, next) << KIND_BITS) | Kind.Text;
            at = next;
            break;
          }
          case Op.STOP:
            if (size <= floor) throw lackOfOperands();
            return 'stop';
          default: {
            this.size = size;
            const next = this.runRare(op, bytes, at, floor);
            if (next > length) return 'cut';
            ({ size } = this);
            floor = marks.at(-1) ?? 0;
            at = next;
          }
        }
      }
      if (this.table.texts.length > MOST_TEXTS) throw new Unusual();
      return undefined;
    } finally {
      Object.assign(this, { size, memoCount, opcodes, at });
    }
  }

  /** After STOP. */
  result(): Skimmed {
    const has = (field: Field): boolean => this.size === 1 && this.fieldAt(0, field) === 1;
    if (!has(Field.Entries) || !has(Field.Storage)) throw new Unusual();
    return { entries: this.entries, spans: this.spans, texts: this.table.texts };
  }

  /** Returns where the next opcode starts. If that is past the bytes, it has done nothing. */
  private runRare(op: Op, bytes: Buffer, at: number, floor: number): number {
    const { tags, size } = this;
    const push = (tag: number, next: number): number => {
      if (next <= bytes.length) tags[this.size++] = tag;
      return next;
    };
    const need = (count: number): void => {
      if (size - count < floor) throw lackOfOperands();
    };
    switch (op) {
      case Op.PROTO:
        if ((bytes[at + 1] ?? 0) > 5) throw new Unusual();
        return at + 2;
      case Op.FRAME:
        return at + 9;
      case Op.NONE:
      case Op.NEWTRUE:
      case Op.NEWFALSE:
        return push(Kind.Plain, at + 1);
      case Op.BINFLOAT:
        // A float may be a whole number, and so count as an offset.
        this.numbers[size] = at + 9 > bytes.length ? -1 : bytes.readDoubleBE(at + 1);
        return push(this.kindOfNumber(size), at + 9);
      case Op.LONG1: {
        const width = bytes[at + 1] ?? 0;
        if (at + 2 + width > bytes.length) return Infinity;
        if (width === 0 || width > 6) throw new Unusual();
        this.numbers[size] = bytes.readIntLE(at + 2, width);
        return push(this.kindOfNumber(size), at + 2 + width);
      }
      case Op.BINUNICODE: {
        const next = at + 5 > bytes.length ? at + 5 : at + 5 + bytes.readUInt32LE(at + 1);
        if (next > at + LONGEST_OPCODE) throw new Unusual();
        return next > bytes.length
          ? next
          : push((this.table.numberOf(bytes, at + 5, next) << KIND_BITS) | Kind.Text, next);
      }
      case Op.SHORT_BINBYTES:
        return push(Kind.Bytes, at + 2 + (bytes[at + 1] ?? 0));
      case Op.EMPTY_LIST:
      case Op.EMPTY_SET:
        return push(Kind.EmptyList, at + 1);
      case Op.TUPLE: {
        this.size = this.popMark();
        return push(this.size === size ? Kind.EmptyTuple : Kind.Tuple, at + 1);
      }
      case Op.STACK_GLOBAL:
        need(2);
        if (this.kindAt(size - 2) !== Kind.Text || this.kindAt(size - 1) !== Kind.Text)
          throw new PickleFault('a class name is not text');
        this.size -= 2;
        return push(((tags[size - 1] as number) & ~KIND_MASK) | Kind.Class, at + 1);
      case Op.SETITEM:
        need(3);
        this.setItems((this.size -= 2), size);
        return at + 1;
      case Op.APPEND:
      case Op.APPENDS:
      case Op.ADDITEMS: {
        if (op === Op.APPEND) need(2);
        const from = op === Op.APPEND ? size - 1 : this.popMark();
        if (from <= (this.marks.at(-1) ?? 0)) throw lackOfOperands();
        const kind = this.kindAt(from - 1);
        if (kind !== Kind.EmptyList && kind !== Kind.List) this.hide(from - 1);
        else if (from < size) tags[from - 1] = Kind.List;
        this.size = from;
        return at + 1;
      }
      default:
        if (op in Op) throw new Unusual();
        throw new PickleFault(`0x${(op as number).toString(16).padStart(2, '0')} is no opcode`);
    }
  }

  private kindAt(slot: number): Kind {
    return (this.tags[slot] as number) & KIND_MASK;
  }

  private kindOfNumber(slot: number): Kind {
    const value = this.numbers[slot] as number;
    return Number.isSafeInteger(value) && value >= 0 ? Kind.Count : Kind.Plain;
  }

  /** NaN if the value in a slot lacks the field. */
  private fieldAt(slot: number, field: Field): number {
    const kind = this.kindAt(slot);
    const has = (kind === Kind.Instance || kind === Kind.Dict) && ((this.present[slot] as number) & (1 << field)) !== 0;
    return has ? (this.fields[slot * FIELD_COUNT + field] as number) : NaN;
  }

  private popMark(): number {
    const mark = this.marks.pop();
    if (mark === undefined) throw new PickleFault('a collection ends that never began');
    return mark;
  }

  /** Which of the two large dictionaries follows this key, or 0. Each is collected once. */
  private fieldToCollect(keySlot: number): number {
    const field: Field = (this.tags[keySlot] as number) >> KIND_BITS;
    if (this.kindAt(keySlot) !== Kind.Text || (field !== Field.Entries && field !== Field.Storage)) return 0;
    if ((this.collected & (1 << field)) !== 0) throw new Unusual();
    this.collected |= 1 << field;
    return field;
  }

  /** For adding to something that is not a plain collection of that kind, such as an `OrderedDict`. */
  private hide(slot: number): void {
    const kind = this.kindAt(slot);
    if (kind === Kind.Hidden || slot === 0) throw new Unusual();
    if (kind !== Kind.Instance) throw new PickleFault('it adds to something that is no collection');
    this.tags[slot] = Kind.Hidden;
  }

  /** Adds the keys and values in these slots to the dictionary just below them. */
  private setItems(from: number, to: number): void {
    const { tags, numbers, present, fields } = this;
    const target = from - 1;
    if (this.kindAt(target) !== Kind.Dict) return this.hide(target);
    if (numbers[target] !== 0) return this.collect(numbers[target] as Field, from, to);
    for (let slot = from; slot < to; slot += 2) {
      const field: Field = (tags[slot] as number) >> KIND_BITS;
      if (this.kindAt(slot) !== Kind.Text || field > Field.Storage) continue;
      const kind = this.kindAt(slot + 1);
      let value = NaN;
      if (field <= Field.Path) value = kind === Kind.Text ? (tags[slot + 1] as number) >> KIND_BITS : NaN;
      else if (field <= Field.Length) value = kind === Kind.Count ? (numbers[slot + 1] as number) : NaN;
      else if (field > Field.Transforms) value = kind === Kind.Dict && numbers[slot + 1] === field ? 1 : NaN;
      else if (kind <= Kind.List) value = Number(kind === Kind.Tuple || kind === Kind.List);
      fields[target * FIELD_COUNT + field] = value;
      present[target] = (present[target] as number) | (1 << field);
    }
  }

  private collect(which: Field, from: number, to: number): void {
    const { tags, table } = this;
    const textAt = (slot: number): string => table.texts[(tags[slot] as number) >> KIND_BITS] as string;
    for (let slot = from; slot < to; slot += 2) {
      if (which === Field.Entries) {
        if (this.kindAt(slot) !== Kind.Text || this.kindAt(slot + 1) !== Kind.Instance) throw new Unusual();
        this.entries.set(textAt(slot), textAt(slot + 1).endsWith('TensorStorageMetadata'));
        continue;
      }
      const key = this.fieldAt(slot, Field.Key);
      const file = this.fieldAt(slot + 1, Field.Path);
      const offset = this.fieldAt(slot + 1, Field.Offset);
      const length = this.fieldAt(slot + 1, Field.Length);
      const hasTransforms = ((this.present[slot + 1] as number) & (1 << Field.Transforms)) !== 0;
      const transforms = hasTransforms ? this.fieldAt(slot + 1, Field.Transforms) : 0;
      if (Number.isNaN(key + file + offset + length + transforms)) throw new Unusual();
      this.spans.add(key, file, offset, length, transforms === 1);
    }
  }

  /** Gives the value below a slot the attributes that are in it. */
  private build(state: number): void {
    const { present, fields } = this;
    const target = state - 1;
    const kind = this.kindAt(target);
    if (kind < Kind.Class) throw new PickleFault('it sets attributes on a plain value');
    if (kind === Kind.Hidden) throw new Unusual();
    if (kind !== Kind.Instance) return;
    if (target === 0) this.isUnbuilt = false;
    // Any other state leaves it with no fields, which is never taken as an answer.
    const own = this.kindAt(state) === Kind.Dict && this.numbers[state] === 0 ? (present[state] as number) : 0;
    present[target] = own;
    for (let field = 0; own >> field !== 0; field++)
      fields[target * FIELD_COUNT + field] = fields[state * FIELD_COUNT + field] as number;
  }
}

const lackOfOperands = (): PickleFault => new PickleFault('an opcode lacks its operands');

function int32At(bytes: Buffer, at: number): number {
  return (
    (bytes[at] as number) |
    ((bytes[at + 1] as number) << 8) |
    ((bytes[at + 2] as number) << 16) |
    ((bytes[at + 3] as number) << 24)
  );
}
