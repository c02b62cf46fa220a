import { useState } from 'react';
import type { SpaceUse } from '../../app/model/results/space-use';
import { useStore, type View } from '../state/store';

/**
 * The run to prune, or nothing for every run. An only run counts as chosen, and stays so until the user chooses anew,
 * since the rules must never come to apply to other runs by themselves.
 */
export function useChosenRun(uses: SpaceUse[]): string | undefined {
  const view = useStore((state) => state.view);
  const [only, setOnly] = useState<{ view?: View; run: string }>();
  if (view?.shows === 'space' && view.run !== undefined) return view.run;
  if (only && only.view === view) return only.run;
  const run = uses.length === 1 ? uses[0]?.path : undefined;
  if (run !== undefined) setOnly({ view, run });
  return run;
}
