import { greatest, groupBy } from '../../app/model/collections';
import type { Item } from '../../app/model/report';

export const formatLoss = (loss: number): string => String(Number(loss.toPrecision(3)));

export const lossKeyOf = ({ lossKey = 'loss' }: Item): string => lossKey;

/** "val_loss 2.31", or nothing if the save keeps no loss. */
export function describeLoss(item: Item): string | undefined {
  const value = item.nonFiniteLoss ?? (item.loss === undefined ? undefined : formatLoss(item.loss));
  return value && `${lossKeyOf(item)} ${value}`;
}

export interface LossCurve {
  key: string;
  first: number;
  last: number;
  /** For each save, from 0 at the least loss to 1 at the greatest. Absent where it has no finite one under this key. */
  heights: (number | undefined)[];
}

/** The loss that most of the saves keep. One under another key is another figure, and is not joined to it. */
export function lossCurveOf(saves: Item[]): LossCurve | undefined {
  const byKey = groupBy(
    saves.filter(({ loss }) => loss !== undefined),
    lossKeyOf,
  );
  const [key, own = []] = greatest(byKey, (a, b) => a[1].length - b[1].length) ?? [];
  const losses = own.map(({ loss = 0 }) => loss);
  if (key === undefined || losses.length < 2) return undefined;
  const [least, most] = [losses.reduce((a, b) => Math.min(a, b)), losses.reduce((a, b) => Math.max(a, b))];
  // A change in the fourth digit must not look like a cliff.
  const range = Math.max(most - least, Math.abs(most) / 20) || 1;
  const heights = saves.map((save) =>
    save.loss === undefined || lossKeyOf(save) !== key ? undefined : (save.loss - least) / range,
  );
  return { key, first: losses[0] ?? 0, last: losses.at(-1) ?? 0, heights };
}
