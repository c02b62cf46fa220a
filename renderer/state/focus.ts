import type { KeyboardEvent } from 'react';

const PAGE = 10;

/**
 * A button often goes with the thing that it has acted on, and the browser then sends the focus back to the top of the
 * page. This gives it to the nearest part that is marked `data-keeps-focus` instead.
 */
export function keepFocus(): void {
  let trail: Element[] = [];
  document.addEventListener('focusin', (event) => {
    const path = event.composedPath().filter((target) => target instanceof Element);
    // A dialog gives the focus back by itself, to a button that may go next.
    if (!path.some((one) => one instanceof HTMLDialogElement)) trail = path;
  });
  const catchFocus = (): void => {
    if (document.activeElement !== document.body || trail[0]?.isConnected !== false) return;
    const homeIn = (part: Element): Element | null =>
      part.matches('[data-keeps-focus]') ? part : part.querySelector('[data-keeps-focus="first"]');
    const home =
      trail
        .filter(({ isConnected }) => isConnected)
        .map(homeIn)
        .find(Boolean) ?? document.querySelector('[data-keeps-focus]');
    if (home instanceof HTMLElement) home.focus({ preventScroll: true });
  };
  new MutationObserver(catchFocus).observe(document.body, { childList: true, subtree: true });
}

/** Gives the focus to the main list of the page on show. */
export function focusPage(focusVisible = true): void {
  const [list, page] = ['main [data-keeps-focus="first"]', 'main [data-keeps-focus], main'].map((selector) =>
    document.querySelector<HTMLElement>(selector),
  );
  (list ?? page)?.focus({ preventScroll: true, focusVisible });
}

/** Where an arrow key, Home or End leads in a list of this length. Nothing for any other key. */
export function indexAfterKey(
  event: KeyboardEvent,
  index: number,
  length: number,
  axis: 'x' | 'y',
): number | undefined {
  const [back, on] = axis === 'x' ? ['ArrowLeft', 'ArrowRight'] : ['ArrowUp', 'ArrowDown'];
  const by = { [back]: -1, [on]: 1, PageUp: -PAGE, PageDown: PAGE, Home: -Infinity, End: Infinity }[event.key];
  if (by === undefined || event.altKey) return undefined;
  event.preventDefault();
  return Math.max(0, Math.min(length - 1, index + by));
}
