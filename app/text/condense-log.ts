/** Lines that differ only in their numbers are alike. Of those, the first and this many of the last are kept. */
const KEPT_OF_A_KIND = 4;
const LONGEST_LINE = 4000;
const MOST_CHARACTERS = 1_000_000;
/** When even the kinds of line are too many, these go last. */
const TELLING =
  /error|exception|traceback|fail|\*\*\*|resum|load|restor|checkpoint|ckpt|saved|LSF System|TERM_|Exited with|output \(if any\)/i;

/**
 * Takes in a log of any length, and keeps what it says without its repeats. A job prints a few kinds of line a million
 * times over, and the line that names what it loaded may be the first.
 */
export class LogCondenser {
  /** The kept lines by their numbers, in order. */
  private readonly lines = new Map<number, string>();
  private readonly kinds = new Map<string, number[]>();
  private count = 0;
  private characters = 0;
  private unfinished = '';

  add(chunk: string): this {
    const lines = (this.unfinished + chunk).split(/[\r\n]+/);
    this.unfinished = (lines.pop() ?? '').slice(0, LONGEST_LINE);
    for (const line of lines) this.keep(line.slice(0, LONGEST_LINE));
    return this;
  }

  text(): string {
    return [...this.lines.values(), this.unfinished].join('\n');
  }

  private keep(line: string): void {
    const kind = kindOf(line);
    const alike = this.kinds.get(kind) ?? [];
    this.kinds.set(kind, alike);
    alike.push(++this.count);
    this.lines.set(this.count, line);
    this.characters += line.length + 1;
    if (this.characters <= MOST_CHARACTERS) return;
    this.dropRepeats();
    for (const spares of [TELLING, undefined]) this.dropOldest(spares);
  }

  private dropRepeats(): void {
    for (const alike of this.kinds.values())
      for (const number of alike.splice(1, alike.length - 1 - KEPT_OF_A_KIND)) this.drop(number);
  }

  /** Makes room for as much again, from the older lines. */
  private dropOldest(spares: RegExp | undefined): void {
    const recent = [...this.lines.keys()].at(-Math.min(this.lines.size >> 2, 1000)) ?? 0;
    for (const [number, line] of this.lines) {
      if (this.characters <= MOST_CHARACTERS / 2 || number >= recent) return;
      if (spares?.test(line)) continue;
      this.kinds.delete(kindOf(line));
      this.drop(number);
    }
  }

  private drop(number: number): void {
    this.characters -= (this.lines.get(number)?.length ?? -1) + 1;
    this.lines.delete(number);
  }
}

const kindOf = (line: string): string => line.replace(/[\d\s\u2580-\u259f]+/g, '0');
