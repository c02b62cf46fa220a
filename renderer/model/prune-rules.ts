import { parseAge } from '../../app/model/age';
import { Failure, messageOf } from '../../app/model/failure';
import type { PruneRules } from '../../app/model/results/prune';
import { ungrouped } from '../../app/text/wording';

export type RuleName = Exclude<keyof PruneRules, 'metric' | 'mode'>;
export type TypedRules = Partial<Record<RuleName, string>>;

interface ReadRules {
  /** Absent if there is none, or one is bad. */
  rules?: PruneRules;
  error?: { rule: RuleName; message: string };
}

function parseCount(text: string): number {
  const digits = ungrouped(text);
  if (/^[1-9]\d{0,14}$/.test(digits)) return Number(digits);
  throw new Failure('Give a whole number from 1 up.');
}

/** The rules, from what has been typed into their fields. */
export function readRules(typed: TypedRules): ReadRules {
  let rules: PruneRules | undefined;
  for (const [rule, text] of Object.entries(typed) as [RuleName, string][]) {
    try {
      if (text.trim() !== '')
        rules = { ...rules, [rule]: (rule === 'keepWithin' ? parseAge : parseCount)(text.trim()) };
    } catch (error) {
      return { error: { rule, message: messageOf(error) } };
    }
  }
  return { rules };
}
