import type { Answer, Update } from '../../app/model/protocol/api';
import type { EngineApi } from '../../app/session/engine-api';

export interface Call {
  id: number;
  method: keyof EngineApi;
  args: unknown;
}

export type EngineMessage = { id: number; answer: Answer<unknown> } | { update: Update } | { alive: true };

export const HEARTBEAT_MS = 1000;

export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
