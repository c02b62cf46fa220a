/** Controls on which a second click is a gesture of its own: it selects a word, or switches something back. */
const TAKES_REPEATS = 'input, textarea, select, label, summary, [aria-pressed], .twist';

/**
 * Makes one gesture do one thing. After a change another button or row is often under the pointer, or has the focus,
 * and the second click of a double click, or a key that is held down, would act on that.
 */
export function ignoreRepeats(): void {
  const ignore = (event: Event): void => {
    event.preventDefault();
    event.stopPropagation();
  };
  const controlOf = ({ target }: Event): Element | null =>
    target instanceof Element ? target.closest(TAKES_REPEATS) : null;
  let first: Element | null = null;
  const onClick = (event: MouseEvent): void => {
    if (event.detail <= 1) first = controlOf(event);
    else if (!first?.contains(event.target as Node)) ignore(event);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const isTyping =
      event.target instanceof HTMLTextAreaElement || (event.key === ' ' && event.target instanceof HTMLInputElement);
    if (event.repeat && ['Enter', ' '].includes(event.key) && !isTyping) ignore(event);
  };
  window.addEventListener('click', onClick, { capture: true });
  window.addEventListener('keydown', onKeyDown, { capture: true });
}
