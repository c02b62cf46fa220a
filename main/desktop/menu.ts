import { Menu, type MenuItemConstructorOptions } from 'electron';
import type { Command } from '../../app/api';
import { printable } from '../../app/text/printable';

export interface MenuActions {
  chooseFolder(): void;
  open(path: string): void;
  openSample(): void;
  command(command: Command): void;
}

export function installMenu(actions: MenuActions, recent: string[], hasFolder: boolean): void {
  const isMac = process.platform === 'darwin';
  const command = (label: string, name: Command, accelerator: string): MenuItemConstructorOptions => ({
    label,
    accelerator,
    enabled: hasFolder,
    click: () => actions.command(name),
  });
  const template: MenuItemConstructorOptions[] = [
    ...(isMac ? [{ role: 'appMenu' } as const] : []),
    {
      label: '&File',
      submenu: [
        { label: 'Open Folder…', accelerator: 'CmdOrCtrl+O', click: () => actions.chooseFolder() },
        {
          label: 'Open Recent',
          enabled: recent.length > 0,
          // A single `&` would mark a shortcut.
          submenu: recent.map((path) => ({
            label: printable(path).replaceAll('&', '&&'),
            click: () => actions.open(path),
          })),
        },
        { label: 'Try a Sample', click: () => actions.openSample() },
        { type: 'separator' },
        { role: isMac ? 'close' : 'quit' },
      ],
    },
    { role: 'editMenu' },
    {
      label: '&Checkpoints',
      submenu: [
        command('Check Again', 'rescan', 'CmdOrCtrl+R'),
        command('Deep Check', 'deep-check', 'CmdOrCtrl+D'),
        command('Search', 'find', 'CmdOrCtrl+F'),
        { type: 'separator' },
        command('Undo Last Fix', 'undo', 'CmdOrCtrl+Alt+Z'),
        command('Show Trash', 'trash', 'CmdOrCtrl+Shift+T'),
      ],
    },
    {
      label: '&View',
      submenu: [
        { role: 'resetZoom' },
        { role: 'zoomIn' },
        { role: 'zoomOut' },
        { type: 'separator' },
        { role: 'togglefullscreen' },
      ],
    },
    { role: 'windowMenu' },
  ];
  Menu.setApplicationMenu(Menu.buildFromTemplate(template));
}
