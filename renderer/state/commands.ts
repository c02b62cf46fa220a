import { COMMANDS, type Command } from '../../app/model/commands';
import { fixesThatResume } from '../model/fixes';
import { sortedFolders } from '../model/runs';
import { applyFixes, chooseFolder, undo } from './actions';
import { bridge } from './bridge';
import { ask } from './requests';
import { getState, isReadOnly, setState, show, shownFolder } from './store';

function stepThroughRuns(by: number): void {
  const folders = sortedFolders(getState().snapshot.folders);
  const shown = shownFolder(getState());
  const next = folders[shown ? folders.indexOf(shown) + by : 0];
  if (next) show({ shows: 'folder', path: next.path });
}

function makeResumable(): void {
  const state = getState();
  const folder = shownFolder(state);
  const fixes = folder ? fixesThatResume(folder) : [];
  if (fixes.length > 0 && state.applying.size === 0 && !isReadOnly(state)) void applyFixes(fixes);
}

const ACTIONS: Record<Command, () => unknown> = {
  open: chooseFolder,
  rescan: () => ask('rescan', {}),
  'deep-check': () => ask('deepCheck', {}),
  'make-resumable': makeResumable,
  undo: () => undo(),
  find: () => (document.getElementById('file-search') ?? document.getElementById('run-search'))?.focus(),
  explain: () => setState({ dialog: 'explain' }),
  report: () => setState({ dialog: 'report' }),
  overview: () => show({ shows: 'overview' }),
  'next-run': () => stepThroughRuns(1),
  'previous-run': () => stepThroughRuns(-1),
  trash: () => show({ shows: 'trash' }),
  settings: () => setState({ dialog: 'settings' }),
  shortcuts: () => setState({ dialog: 'shortcuts' }),
};

export function run(command: Command): void {
  if (COMMANDS[command].anywhere || getState().snapshot.place.phase === 'open') ACTIONS[command]();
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
    const command = (Object.keys(COMMANDS) as Command[]).find((name) => matches(COMMANDS[name].keys, event));
    if (!command || document.querySelector('dialog[open]')) return;
    event.preventDefault();
    run(command);
  });
}
