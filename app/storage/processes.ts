import fs from 'node:fs/promises';
import os from 'node:os';
import type { ProcessMark } from '../model/launch';

export interface ProcessName {
  user: string;
  host: string;
  pid: number;
}

function userName(): string {
  try {
    return os.userInfo().username;
  } catch {
    // Containers often run as a user that has no name.
    return process.env.USER ?? 'unknown';
  }
}

export const THIS_PROCESS: ProcessName = { user: userName(), host: os.hostname(), pid: process.pid };

interface ProcessStatus {
  state: string;
  parent: number;
  group: number;
  started: string;
}

/** Nothing where there is no `/proc`. */
export async function statusOf(pid: number): Promise<ProcessStatus | undefined> {
  const text = await fs.readFile(`/proc/${pid}/stat`, 'utf8').catch(() => '');
  // The command's name comes before these fields, and may hold anything.
  const fields = text.slice(text.lastIndexOf(')') + 2).split(' ');
  const [state = '', parent, group] = fields;
  return text ? { state, parent: Number(parent), group: Number(group), started: fields[19] ?? '' } : undefined;
}

export const markOf = async (pid: number): Promise<ProcessMark> => ({ pid, started: (await statusOf(pid))?.started });

export async function isRunning(pid: number, started?: string): Promise<boolean> {
  try {
    process.kill(pid, 0);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EPERM') return false;
  }
  // A killed process answers until its parent collects it.
  const status = await statusOf(pid);
  return !status || (!/[ZX]/.test(status.state) && status.started === (started ?? status.started));
}
