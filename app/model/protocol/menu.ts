interface Description {
  label: string;
  /** As an Electron accelerator. None is one that a browser keeps for itself. */
  keys: string;
  /** It needs no open folder. */
  anywhere?: boolean;
}

const DESCRIPTIONS = {
  open: { label: 'Open Folder…', keys: 'CmdOrCtrl+O', anywhere: true },
  'open-remote': { label: 'Open on Another Machine…', keys: 'CmdOrCtrl+Alt+O', anywhere: true },
  'make-resumable': { label: 'Make Resumable', keys: 'CmdOrCtrl+Enter' },
  'mend-all': { label: 'Mend All…', keys: 'CmdOrCtrl+Shift+Enter' },
  undo: { label: 'Undo Last Change', keys: 'CmdOrCtrl+Alt+Z' },
  rescan: { label: 'Check Again', keys: 'CmdOrCtrl+R' },
  'deep-check': { label: 'Deep Check', keys: 'CmdOrCtrl+D' },
  explain: { label: 'Paste an Error…', keys: 'CmdOrCtrl+E' },
  report: { label: 'Report…', keys: 'CmdOrCtrl+S' },
  find: { label: 'Search', keys: 'CmdOrCtrl+F' },
  overview: { label: 'All Runs', keys: 'CmdOrCtrl+Alt+A' },
  'next-run': { label: 'Next Run That Needs Attention', keys: 'Alt+Down' },
  'previous-run': { label: 'Previous Run That Needs Attention', keys: 'Alt+Up' },
  space: { label: 'Space', keys: 'CmdOrCtrl+Alt+S' },
  history: { label: 'History', keys: 'CmdOrCtrl+Alt+Y' },
  trash: { label: 'Trash', keys: 'CmdOrCtrl+Alt+B' },
  settings: { label: 'Settings…', keys: 'CmdOrCtrl+,', anywhere: true },
  shortcuts: { label: 'Keyboard Shortcuts', keys: 'F1', anywhere: true },
} satisfies Record<string, Description>;

export type MenuCommand = keyof typeof DESCRIPTIONS;

/** What the native menu and the keyboard can ask of the page. */
export const MENU_COMMANDS: Record<MenuCommand, Description> = DESCRIPTIONS;
