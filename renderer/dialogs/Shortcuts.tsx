import { Fragment, type ReactNode } from 'react';
import { MENU_COMMANDS } from '../../app/model/protocol/menu';
import { isMac } from '../state/commands';
import { Dialog } from './Dialog';

const IN_THE_LIST = [
  { label: 'Move through the files', keys: '↑ ↓' },
  { label: 'Open or close a folder checkpoint', keys: '→ ←' },
  { label: 'Select several', keys: 'Shift+↑ ↓' },
  { label: 'Move, and keep the selection', keys: 'CmdOrCtrl+↑ ↓' },
  { label: 'Add the row to the selection, or take it out', keys: 'Space' },
  { label: 'Move along the timeline', keys: '← →' },
  { label: 'Select all', keys: 'CmdOrCtrl+A' },
  { label: "Apply the selected rows' fixes", keys: 'Enter' },
  { label: 'Close the details', keys: 'Esc' },
];

export function Shortcuts(): ReactNode {
  return (
    <Dialog title="Keyboard shortcuts">
      <dl className="shortcuts">
        {[...Object.values(MENU_COMMANDS), ...IN_THE_LIST].map(({ label, keys }) => (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>
              <kbd>{keys.replace('CmdOrCtrl', isMac ? '⌘' : 'Ctrl')}</kbd>
            </dd>
          </Fragment>
        ))}
      </dl>
    </Dialog>
  );
}
