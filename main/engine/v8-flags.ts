import os from 'node:os';

/** V8's own flags come and go, and one that it lacks stops Node from starting. */
const NEWEST_NODE_TRIED = 24;

const TUNING = [
  // Most of the engine's code runs for a second or two, which does not repay deep inlining.
  '--max-inlined-bytecode-size-cumulative=100',
  '--no-turbo-inline-array-builtins',
  // A function that is called once for each run would otherwise go long without the notes that make it fast.
  '--no-lazy-feedback-allocation',
  // Nearly every function that runs at all runs often, so the interpreter is only a detour.
  '--always-sparkplug',
  // Nearly all that a scan keeps stays alive, so early full collections find nothing.
  '--initial-old-space-size=100',
];

/** Left alone, V8 spends over a third of a large scan's work on compiling and collecting. */
export const V8_FLAGS = [
  // V8's usual four helper threads crowd out the engine's own on a small machine.
  `--v8-pool-size=${Math.min(4, Math.ceil(os.availableParallelism() / 2))}`,
  ...(parseInt(process.versions.node) <= NEWEST_NODE_TRIED ? TUNING : []),
];
