import { useEffect, useLayoutEffect, useRef, type RefObject } from 'react';
import { useStore, type State } from '../state/store';

/** Whether the details are open, and whether the tools for a selection are. Each changes the height above the list. */
const layoutOf = ({ current, selected }: State): string => `${current !== undefined} ${selected.size > 1}`;

/**
 * Keeps the rows under the pointer when the details open. The verdict then wraps into more lines, so the pane that is
 * given the returned ref scrolls by as much.
 */
export function useSteadyList(): RefObject<HTMLElement | null> {
  const pane = useRef<HTMLElement>(null);
  const before = useRef<DOMRect>(undefined);
  const listOf = (): HTMLElement | null | undefined => pane.current?.querySelector<HTMLElement>('.files');
  useEffect(
    () =>
      useStore.subscribe((state, last) => {
        if (layoutOf(state) !== layoutOf(last)) before.current ??= listOf()?.getBoundingClientRect();
      }),
    [],
  );
  const [layout, isOpen] = [useStore(layoutOf), useStore(({ current }) => current !== undefined)];
  useLayoutEffect(() => {
    const [list, was] = [listOf(), before.current];
    before.current = undefined;
    if (!list || !was) return;
    // The list keeps its height, or the pane would have nothing to scroll.
    list.style.minHeight = isOpen ? `${was.height}px` : '';
    pane.current?.scrollBy({ top: list.getBoundingClientRect().top - was.top });
  }, [layout, isOpen]);
  return pane;
}
