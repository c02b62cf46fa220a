/** A name that no job loads, left by a save that did not finish. */
export interface Leftover {
  kind: 'temp' | 'backup';
  /** The name that it was to take, or that it had. */
  of: string;
}

/** How one writer's pointer file names a checkpoint. */
export interface PointerDialect {
  /** The path that the trimmed text stands for. */
  read(text: string, siblings: readonly string[]): string;
  /** The text that names a checkpoint, in the manner of the `previous` text. */
  spell(name: string, previous: string): string;
}

/** One writer's conventions. */
export interface Layout {
  leftover?(name: string): Leftover | undefined;
  pointer?(name: string): PointerDialect | undefined;
}
