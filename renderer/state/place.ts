import { FRESH_LIST, getState, noticesFor, rootOf, setState, useStore, type State } from './store';

/** Keeps where the user is in the browser's history, so that Reload and Back return there. */

/** Browsers limit how often a page may write its history. */
const WRITE_AFTER_MS = 200;

type Place = Pick<State, 'view' | 'current' | 'filter' | 'search' | 'sort' | 'runSort' | 'expanded' | 'selected'>;

interface Kept {
  root: string;
  place: Place;
}

function keptOf(state: State): Kept {
  const { view, current, filter, search, sort, runSort, expanded } = state;
  const selected = new Set(current === undefined ? [] : [current]);
  return { root: rootOf(state), place: { view, current, filter, search, sort, runSort, expanded, selected } };
}

export function placeKeptFor(root: string): Place | undefined {
  const kept = history.state as Kept | null;
  return kept?.root === root ? kept.place : undefined;
}

export function keepPlace(): void {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let isReturning = false;
  const write = (state: State): void => {
    clearTimeout(timer);
    if (state.ready) history.replaceState(keptOf(state), '');
  };
  useStore.subscribe((state, before) => {
    if (isReturning || state.snapshot !== before.snapshot) return;
    if (JSON.stringify(state.view) !== JSON.stringify(before.view)) {
      write(before);
      history.pushState(keptOf(state), '');
    } else {
      clearTimeout(timer);
      timer = setTimeout(() => write(getState()), WRITE_AFTER_MS);
    }
  });
  window.addEventListener('beforeunload', () => write(getState()));
  window.addEventListener('popstate', () => {
    clearTimeout(timer);
    isReturning = true;
    const place = placeKeptFor(rootOf(getState()));
    setState({ ...FRESH_LIST, view: undefined, notices: noticesFor(place?.view), ...place });
    isReturning = false;
  });
}
