/** How each writer puts a rank in a file's path. Several groups are the axes of a grid of ranks. */
const RANKS = [
  /(?:^|\/)__(\d+)(?:_\d+\.distcp|\.metadata)$/,
  /zero_pp_rank_(\d+)_mp_rank_(\d+)_/,
  /(?:^|\/)mp_rank_(\d+)(?:_(\d+))?(?:_(\d+))?\//,
  /(?:rng_state|random_states)_(\d+)\./,
  /-(\d+)-of-\d+\.\w+$/,
];

/** "3", or "3.1" on a grid. For a sharded model, the shard's number. */
export function rankOf(path: string): string | undefined {
  const axes = RANKS.map((pattern) => pattern.exec(path))
    .find(Boolean)
    ?.slice(1);
  return axes
    ?.filter(Boolean)
    .map(Number)
    .join('.')
    .replace(/(\.0)+$/, '');
}
