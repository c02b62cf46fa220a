/** What any one file may make a reader do. Past a limit the file is unreadable, never damaged. */
export const LIMITS = {
  pickleOpcodes: 24_000_000,
  /** A distributed checkpoint's metadata is walked without making its objects, so it may have many more. */
  skimmedOpcodes: 128_000_000,
  /** What the values of one pickle would take in memory, by an estimate for each opcode. */
  pickleMemory: 280_000_000,
  /** Bytes of opcodes and short strings. Long strings and byte arrays are stepped over and do not count. */
  pickleBytes: 256_000_000,
  /** Containers and tensors that are looked at to say what a pickle holds. Any more are passed over. */
  describedValues: 4_000_000,
  /** Of a pickle or of JSON. */
  nesting: 100_000,
  /** One argument of the text protocols, whose length is not known until its end is found. */
  pickleLine: 64_000_000,
  zipRecords: 2_000_000,
  zipDirectoryBytes: 256_000_000,
  /** A compressed record that must be held in memory to be parsed. */
  inflatedBytes: 256_000_000,
  /** The values of a GGUF header or a msgpack tree, and the entries of an HDF5 file or an index. */
  listedValues: 2_000_000,
  /** One block of metadata: an HDF5 header or heap, TensorFlow's index, or a node of Orbax's. */
  metadataBytes: 256_000_000,
  jsonBytes: 100_000_000,
  /** Objects and arrays, and values of any kind. */
  jsonContainers: 2_000_000,
  jsonValues: 10_000_000,
} as const;
