import type { ReactNode } from 'react';
import type { RuleName } from '../model/prune-rules';
import { setState, useStore } from '../state/store';

const FIELDS: { rule: RuleName; before: string; after: string }[] = [
  { rule: 'keepLast', before: 'Keep the last', after: 'saves' },
  { rule: 'keepEvery', before: 'One every', after: 'steps' },
  { rule: 'keepBest', before: 'The best', after: 'saves' },
  { rule: 'keepWithin', before: 'All within', after: 'of the newest' },
];

export function RuleFields({ invalid }: { invalid?: RuleName }): ReactNode {
  const typed = useStore((state) => state.typedRules);
  return (
    <div className="rules" role="group" aria-label="What to keep">
      {FIELDS.map(({ rule, before, after }) => (
        <label key={rule}>
          {before}{' '}
          <input
            value={typed[rule] ?? ''}
            inputMode={rule === 'keepWithin' ? 'text' : 'numeric'}
            placeholder={rule === 'keepWithin' ? 'e.g. 2d' : undefined}
            aria-invalid={rule === invalid}
            onChange={({ target }) => setState({ typedRules: { ...typed, [rule]: target.value } })}
          />{' '}
          {after}
        </label>
      ))}
    </div>
  );
}
