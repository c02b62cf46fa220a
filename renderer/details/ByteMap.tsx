import type { ReactNode } from 'react';
import { groupBy, sumOf } from '../../app/model/collections';
import type { Inspection, RegionState } from '../../app/model/results/inspection';
import { printable } from '../../app/text/printable';
import { formatBytes } from '../../app/text/wording';

export const STATE_NAMES: Record<RegionState, string> = {
  whole: 'whole',
  zeroed: 'zeros',
  'bad-checksum': 'failing its checksum',
  cut: 'cut off',
};

export function ByteMap({
  inspection: { regions, verified },
  onVerify,
}: {
  inspection: Inspection;
  onVerify?: () => void;
}): ReactNode {
  if (regions.length === 0) return null;
  const names = regions.at(-1)?.state === 'whole' ? { ...STATE_NAMES, cut: 'not there' } : STATE_NAMES;
  return (
    <section aria-label="Byte map">
      <div className="bytes" aria-hidden>
        {regions.map(({ offset, length, state, label }) => (
          <span
            key={offset}
            className={state}
            style={{ flexGrow: length }}
            title={`${printable(label)}: ${formatBytes(length)} at ${formatBytes(offset)}, ${names[state]}`}
          />
        ))}
      </div>
      <ul className="legend">
        {[...groupBy(regions, ({ state }) => state)].map(([state, own]) => (
          <li key={state}>
            <i className={state} />
            <span>
              {formatBytes(sumOf(own, ({ length }) => length))}{' '}
              {state === 'whole' && !verified ? 'present' : names[state]}
              {state !== 'whole' && `, from ${printable(own[0]?.label ?? '')}`}
            </span>
          </li>
        ))}
      </ul>
      {!verified && onVerify && (
        <button className="link" onClick={onVerify}>
          Read every byte to map zeros and checksums
        </button>
      )}
    </section>
  );
}
