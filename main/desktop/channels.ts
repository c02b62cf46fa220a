/** The IPC channels between the preload and the main process. What travels on them is typed in `app/api.ts`. */
export const CHANNELS = {
  request: 'ckpt-triage:request',
  subscribe: 'ckpt-triage:subscribe',
  update: 'ckpt-triage:update',
  command: 'ckpt-triage:command',
} as const;
