import { contextBridge, ipcRenderer, webUtils } from 'electron';
import type { Bridge, Update } from '../../app/model/protocol/api';
import type { MenuCommand } from '../../app/model/protocol/menu';
import { CHANNELS } from './channels';

/** Named actions only. The page never gets `ipcRenderer`, nor the events that it passes to listeners. */
const bridge: Required<Bridge> = {
  kind: 'desktop',
  request: (method, args) => ipcRenderer.invoke(CHANNELS.request, method, args),
  subscribe(onUpdate) {
    ipcRenderer.on(CHANNELS.update, (_event, update: Update) => onUpdate(update));
    ipcRenderer.send(CHANNELS.subscribe);
  },
  onCommand: (listener) => void ipcRenderer.on(CHANNELS.command, (_event, command: MenuCommand) => listener(command)),
  pathOfFile: (file) => webUtils.getPathForFile(file),
};

contextBridge.exposeInMainWorld('ckptTriage', bridge);
