const FIRST_SLOTS = 1024;

/** Numbers each different text of a pickle. A text that has been seen before costs no string. */
export class TextTable {
  readonly texts: string[] = [];
  /** Open addressing: a text's number plus one, or 0. */
  private slots = new Int32Array(FIRST_SLOTS);
  private readonly hashes: number[] = [];
  /** One character for each byte, to compare with. */
  private readonly spellings: string[] = [];

  constructor(known: string[]) {
    for (const text of known) this.numberOf(Buffer.from(text), 0, Buffer.byteLength(text));
  }

  /** `bytes[start:end]` is UTF-8. */
  numberOf(bytes: Buffer, start: number, end: number): number {
    // FNV-1a, kept small enough to be no heap number.
    let hash = 0x811c9dc5 | 0;
    for (let at = start; at < end; at++) hash = Math.imul(hash ^ (bytes[at] as number), 0x01000193);
    hash = (hash ^ (hash >>> 15)) & 0x3fffffff;
    const mask = this.slots.length - 1;
    for (let slot = hash & mask; this.slots[slot] !== 0; slot = (slot + 1) & mask) {
      const number = (this.slots[slot] as number) - 1;
      if (this.hashes[number] === hash && this.isSpelled(number, bytes, start, end)) return number;
    }
    this.hashes.push(hash);
    this.spellings.push(bytes.toString('latin1', start, end));
    const count = this.texts.push(bytes.toString('utf8', start, end));
    if (2 * count < this.slots.length) this.place(count - 1);
    else {
      this.slots = new Int32Array(4 * this.slots.length);
      for (let number = 0; number < count; number++) this.place(number);
    }
    return count - 1;
  }

  private isSpelled(number: number, bytes: Buffer, start: number, end: number): boolean {
    const spelling = this.spellings[number] as string;
    if (spelling.length !== end - start) return false;
    for (let at = start; at < end; at++) if (spelling.charCodeAt(at - start) !== bytes[at]) return false;
    return true;
  }

  private place(number: number): void {
    const mask = this.slots.length - 1;
    let slot = (this.hashes[number] as number) & mask;
    while (this.slots[slot] !== 0) slot = (slot + 1) & mask;
    this.slots[slot] = number + 1;
  }
}
