import { formatMetric } from '../../app/model/metrics';
import type { Item } from '../../app/model/report';

export const lossKeyOf = ({ lossKey = 'loss' }: Item): string => lossKey;

/** "val_loss 2.31", or nothing if the save keeps no loss. */
export function describeLoss(item: Item): string | undefined {
  const value = item.nonFiniteLoss ?? (item.loss === undefined ? undefined : formatMetric(item.loss));
  return value && `${lossKeyOf(item)} ${value}`;
}
