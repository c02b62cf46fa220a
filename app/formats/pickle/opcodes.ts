/** Protocols 0 to 5, under the names that Python's `pickletools` gives them. */
export enum Op {
  MARK = 0x28,
  EMPTY_TUPLE = 0x29,
  STOP = 0x2e,
  POP = 0x30,
  POP_MARK = 0x31,
  DUP = 0x32,
  BINBYTES = 0x42,
  SHORT_BINBYTES = 0x43,
  FLOAT = 0x46,
  BINFLOAT = 0x47,
  INT = 0x49,
  BININT = 0x4a,
  BININT1 = 0x4b,
  LONG = 0x4c,
  BININT2 = 0x4d,
  NONE = 0x4e,
  PERSID = 0x50,
  BINPERSID = 0x51,
  REDUCE = 0x52,
  STRING = 0x53,
  BINSTRING = 0x54,
  SHORT_BINSTRING = 0x55,
  UNICODE = 0x56,
  BINUNICODE = 0x58,
  EMPTY_LIST = 0x5d,
  APPEND = 0x61,
  BUILD = 0x62,
  GLOBAL = 0x63,
  DICT = 0x64,
  APPENDS = 0x65,
  GET = 0x67,
  BINGET = 0x68,
  INST = 0x69,
  LONG_BINGET = 0x6a,
  LIST = 0x6c,
  OBJ = 0x6f,
  PUT = 0x70,
  BINPUT = 0x71,
  LONG_BINPUT = 0x72,
  SETITEM = 0x73,
  TUPLE = 0x74,
  SETITEMS = 0x75,
  EMPTY_DICT = 0x7d,
  PROTO = 0x80,
  NEWOBJ = 0x81,
  EXT1 = 0x82,
  EXT2 = 0x83,
  EXT4 = 0x84,
  TUPLE1 = 0x85,
  TUPLE2 = 0x86,
  TUPLE3 = 0x87,
  NEWTRUE = 0x88,
  NEWFALSE = 0x89,
  LONG1 = 0x8a,
  LONG4 = 0x8b,
  SHORT_BINUNICODE = 0x8c,
  BINUNICODE8 = 0x8d,
  BINBYTES8 = 0x8e,
  EMPTY_SET = 0x8f,
  ADDITEMS = 0x90,
  FROZENSET = 0x91,
  NEWOBJ_EX = 0x92,
  STACK_GLOBAL = 0x93,
  MEMOIZE = 0x94,
  FRAME = 0x95,
  BYTEARRAY8 = 0x96,
  NEXT_BUFFER = 0x97,
  READONLY_BUFFER = 0x98,
}

function table(entries: Record<number, Op[]>): Uint8Array {
  const values = new Uint8Array(256);
  for (const [value, ops] of Object.entries(entries)) for (const op of ops) values[op] = Number(value);
  return values;
}

/** Opcodes followed by this many bytes. */
export const FIXED_BYTES = table({
  1: [Op.BININT1, Op.BINGET, Op.BINPUT, Op.PROTO, Op.EXT1],
  2: [Op.BININT2, Op.EXT2],
  4: [Op.BININT, Op.LONG_BINGET, Op.LONG_BINPUT, Op.EXT4],
  8: [Op.BINFLOAT, Op.FRAME],
});

/** Opcodes followed by a length of this many bytes, and then that much payload. */
export const LENGTH_BYTES = table({
  1: [Op.SHORT_BINBYTES, Op.SHORT_BINSTRING, Op.SHORT_BINUNICODE, Op.LONG1],
  4: [Op.BINBYTES, Op.BINSTRING, Op.BINUNICODE, Op.LONG4],
  8: [Op.BINBYTES8, Op.BINUNICODE8, Op.BYTEARRAY8],
});

/** Opcodes followed by this many lines of text. */
export const LINES = table({
  1: [Op.FLOAT, Op.INT, Op.LONG, Op.PERSID, Op.STRING, Op.UNICODE, Op.GET, Op.PUT],
  2: [Op.GLOBAL, Op.INST],
});
