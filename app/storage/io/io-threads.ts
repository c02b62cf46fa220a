/** Each call that hangs keeps a thread. With Node's usual four, four such calls would freeze every other. */
export const MOST_IO_THREADS = 512;

/** How many this process has. The host gives the engine fewer where the user's limits leave no room for all. */
export const IO_THREADS = Number(process.env.UV_THREADPOOL_SIZE) || MOST_IO_THREADS;

/** Scales a number of operations in flight to the threads there are, so that none times out while it waits for one. */
export const scaledToThreads = (most: number): number =>
  Math.max(2, Math.floor(most * Math.min(1, IO_THREADS / MOST_IO_THREADS)));
