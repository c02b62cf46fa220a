import type { EngineMethod } from '../../app/model/commands/table';
import type { Answer, Update } from '../../app/model/protocol/api';

export interface Call {
  id: number;
  method: EngineMethod;
  args: unknown;
}

export type EngineMessage = { id: number; answer: Answer<unknown> } | { update: Update } | { alive: true };

export const HEARTBEAT_MS = 1000;

export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
