import type { Answer, FolderChoices, Update } from '../../app/api';
import type { Opening } from '../../app/engine/browse';
import type { Session, SessionOptions } from '../../app/engine/session';
import type { Report } from '../../app/report';
import type { PrintedReport, ReportStyle } from '../cli/report-text';

/** What a host may call in the engine's process. All but the first three need an open folder. */
export interface EngineCalls extends Omit<Session, 'describe'> {
  open(options: SessionOptions): Promise<ReturnType<Session['describe']>>;
  readSavedReport(opening: Opening): Promise<Report | undefined>;
  browse(opening: Opening): Promise<FolderChoices>;
  printedReport(style: ReportStyle): Promise<PrintedReport>;
}

export interface Call {
  id: number;
  method: keyof EngineCalls;
  args: unknown;
}

export type EngineMessage = { id: number; answer: Answer<unknown> } | { update: Update } | { alive: true };

export const HEARTBEAT_MS = 1000;

export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
