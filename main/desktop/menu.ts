import { Menu, type MenuItemConstructorOptions } from 'electron';
import { MENU_COMMANDS, type MenuCommand } from '../../app/model/protocol/menu';
import { printable } from '../../app/text/printable';

export interface MenuActions {
  open(path: string): void;
  openSample(): void;
  chooseReport(): void;
  command(command: MenuCommand): void;
}

export function installMenu(actions: MenuActions, recent: string[], hasFolder: boolean): void {
  const isMac = process.platform === 'darwin';
  const command = (name: MenuCommand): MenuItemConstructorOptions => ({
    label: MENU_COMMANDS[name].label,
    accelerator: MENU_COMMANDS[name].keys,
    enabled: hasFolder || MENU_COMMANDS[name].anywhere === true,
    click: () => actions.command(name),
  });
  const template: MenuItemConstructorOptions[] = [
    ...(isMac ? [{ role: 'appMenu' } as const] : []),
    {
      label: '&File',
      submenu: [
        command('open'),
        command('open-remote'),
        {
          label: 'Open Recent',
          enabled: recent.length > 0,
          // A single `&` would mark a shortcut.
          submenu: recent.map((path) => ({
            label: printable(path).replaceAll('&', '&&'),
            click: () => actions.open(path),
          })),
        },
        { label: 'Open Saved Report…', click: () => actions.chooseReport() },
        { label: 'Try a Sample', click: () => actions.openSample() },
        { type: 'separator' },
        command('report'),
        command('settings'),
        { type: 'separator' },
        { role: isMac ? 'close' : 'quit' },
      ],
    },
    { role: 'editMenu' },
    {
      label: '&Checkpoints',
      submenu: [
        command('make-resumable'),
        command('mend-all'),
        command('undo'),
        { type: 'separator' },
        command('rescan'),
        command('deep-check'),
        command('explain'),
      ],
    },
    {
      label: '&View',
      submenu: [
        ...(['find', 'overview', 'next-run', 'previous-run', 'space', 'history', 'trash'] as const).map(command),
        { type: 'separator' },
        { role: 'resetZoom' },
        { role: 'zoomIn' },
        { role: 'zoomOut' },
        { type: 'separator' },
        { role: 'togglefullscreen' },
      ],
    },
    { role: 'windowMenu' },
    { role: 'help', submenu: [command('shortcuts')] },
  ];
  Menu.setApplicationMenu(Menu.buildFromTemplate(template));
}
