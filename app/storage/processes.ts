import fs from 'node:fs/promises';
import os from 'node:os';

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

export async function isRunning(pid: number): Promise<boolean> {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
  // A killed process answers until its parent collects it.
  const stat = await fs.readFile(`/proc/${pid}/stat`, 'utf8').catch(() => '');
  return !/\) [ZX] [^)]*$/.test(stat);
}
