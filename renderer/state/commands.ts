import { compareNames } from '../../app/model/files/paths';
import { MENU_COMMANDS, type MenuCommand } from '../../app/model/protocol/menu';
import { fixesThatResume } from '../model/fixes';
import { listedFolders, stateOf } from '../model/runs';
import { applyFixes, chooseFolder, tell, undoLast } from './actions';
import { bridge } from './bridge';
import { deepCheck } from './checks';
import { ask } from './requests';
import { getState, isReadOnly, setState, show, shownFolder } from './store';

/** In the order of their paths, which mending a run does not change. */
function stepThroughBrokenRuns(by: 1 | -1): void {
  const shown = shownFolder(getState());
  const broken = listedFolders(getState().snapshot.folders)
    .filter((folder) => folder !== shown && stateOf(folder) !== 'ready')
    .sort((a, b) => by * compareNames(a.path, b.path));
  const next = broken.find(({ path }) => shown && by * compareNames(path, shown.path) > 0) ?? broken[0];
  if (next) show({ shows: 'folder', path: next.path });
  else tell(`No ${shown ? 'other ' : ''}run needs attention.`);
}

function makeResumable(): void {
  const state = getState();
  const folder = shownFolder(state);
  const fixes = folder ? fixesThatResume(folder) : [];
  if (fixes.length > 0 && !isReadOnly(state)) void applyFixes(fixes);
}

const ACTIONS: Record<MenuCommand, () => unknown> = {
  open: chooseFolder,
  'open-remote': () => setState({ dialog: 'folders' }),
  rescan: () => ask('rescan', {}),
  'deep-check': () => deepCheck({}),
  'make-resumable': makeResumable,
  'mend-all': () => setState({ dialog: 'mend-all' }),
  undo: undoLast,
  find: () => (document.getElementById('file-search') ?? document.getElementById('run-search'))?.focus(),
  explain: () => setState({ dialog: 'explain' }),
  report: () => setState({ dialog: 'report' }),
  overview: () => show({ shows: 'overview' }),
  'next-run': () => stepThroughBrokenRuns(1),
  'previous-run': () => stepThroughBrokenRuns(-1),
  space: () => show({ shows: 'space', run: shownFolder(getState())?.run?.path }),
  history: () => show({ shows: 'history' }),
  trash: () => show({ shows: 'trash' }),
  settings: () => setState({ dialog: 'settings' }),
  shortcuts: () => setState({ dialog: 'shortcuts' }),
};

export function run(command: MenuCommand): void {
  if (MENU_COMMANDS[command].anywhere || getState().snapshot.place.phase === 'open') ACTIONS[command]();
}

export const isMac = navigator.userAgent.includes('Mac');

function matches(keys: string, event: KeyboardEvent): boolean {
  const parts = keys.split('+');
  const key = event.altKey && /^Key/.test(event.code) ? event.code.slice(3) : event.key.replace('Arrow', '');
  return (
    parts.at(-1)?.toLowerCase() === key.toLowerCase() &&
    parts.includes('CmdOrCtrl') === (isMac ? event.metaKey : event.ctrlKey) &&
    parts.includes('Alt') === event.altKey &&
    parts.includes('Shift') === event.shiftKey
  );
}

/** The desktop app's menu has the shortcuts. In a browser the page takes them itself. */
export function listenForCommands(): void {
  if (bridge.onCommand) return bridge.onCommand(run);
  window.addEventListener('keydown', (event) => {
    const command = (Object.keys(MENU_COMMANDS) as MenuCommand[]).find((name) =>
      matches(MENU_COMMANDS[name].keys, event),
    );
    if (!command || document.querySelector('dialog[open]')) return;
    event.preventDefault();
    if (!event.repeat) run(command);
  });
}
