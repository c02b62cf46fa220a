import type { NamedTensor } from '../facts/parts';
import type { StorageReader } from '../facts/scalars';
import type { Trail } from '../facts/tensors';
import type { Bytes, Node, Value } from '../pickle/values';

/** A run of tensor data in a file. Several tensors may be views of one. */
export interface Block {
  key: string;
  /** Where its data starts, or would have. */
  offset: number;
  length: number;
  /** Whether the file has all of it, under a header that is right. */
  present: boolean;
  /** The zip was closed without it, so it takes no room. */
  isLeftOut?: boolean;
  /** What its CRC-32 must be, where the file says. */
  crc?: number;
}

export interface Tensor extends NamedTensor {
  /** As PyTorch names it, without `torch.`. */
  dtype: string;
  shape: number[];
  bytes: number;
  /** Its blocks: none if its data is inside the pickle, and several if it is sparse. */
  keys: string[];
  /** For a dense tensor, the bytes of its block that it reaches. */
  reach?: { start: number; end: number };
  /** In values. Without them, it lies row after row. */
  strides?: number[];
  /** Its bytes alone are not its values: it is quantised, or a lazy conjugate. */
  isSpecial?: boolean;
  /** In a pickle, the way to it, and the dictionary or list that holds it. */
  trail?: Trail;
  holder?: Node;
  /** Its data, if that is inside the pickle. */
  inline?: Bytes;
}

/** Where everything lies in a file, which may be torn. */
export interface TensorMap {
  expectedSize: number;
  /** In file order. */
  blocks: Block[];
  tensors: Tensor[];
  /** What it holds, as inert data. For safetensors, its metadata. */
  value: Value;
  /** The classes and functions that its pickle names. */
  classes?: ReadonlySet<string>;
  /** Its `data.pkl` or its header, if that is whole. */
  structure?: { offset: number; length: number };
  /** What to call the bytes before the first block. By default, "the pickle". */
  structureName?: string;
  /** What to call the bytes after the last. By default, "the zip directory". */
  endName?: string;
  /** Bytes that are never all zeros follow each block, so any zeros that swallow them show damage. */
  hasTrailers?: boolean;
  bigEndian?: boolean;
  /** It is a salvaged file that lacks tensors, and says so outside its `structure`. */
  isPartial?: boolean;
  /** For a file whose blocks do not lie in it as they are: the CRC-32 of one, or nothing if it cannot be inflated. */
  inflate?: (block: Block) => Promise<number | undefined>;
  /** The first bytes of a block, where they cannot be read at its offset. */
  readStorage?: StorageReader;
}
