import { useSyncExternalStore, type ReactNode } from 'react';
import { formatAge } from '../../app/text/wording';

const TICK_MS = 1000;

function subscribe(onTick: () => void): () => void {
  const timer = setInterval(onTick, 10 * TICK_MS);
  return () => clearInterval(timer);
}

/** The time, kept roughly up to date. */
export const useNow = (): number => useSyncExternalStore(subscribe, () => Math.ceil(Date.now() / TICK_MS) * TICK_MS);

export function Age({ time }: { time: string | undefined }): ReactNode {
  const now = useNow();
  if (!time) return null;
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {formatAge(time, now)}
    </time>
  );
}
