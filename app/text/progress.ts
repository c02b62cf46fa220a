import type { Activity } from '../model/protocol/api';
import { countOf, formatBytes, formatDuration } from './wording';

const TASKS: Record<Activity['task'], string> = {
  scan: 'Checking',
  deep: 'Reading every byte',
  verify: 'Verifying',
  apply: 'Applying',
  undo: 'Putting back',
  stillness: 'Watching that nothing grows',
  salvage: 'Salvaging',
  export: 'Exporting',
  seal: 'Checking and hashing',
  sums: 'Hashing',
  purge: 'Emptying the trash',
};

/** "Reading every byte: 1.2 GB of 4.5 GB, 800 MB/s, 4 seconds left". */
export function describeActivity({ task, files, bytes, totalBytes, elapsed }: Activity): string {
  if (task === 'scan' && files > 0) return `${TASKS.scan}: ${countOf(files, 'file')} so far`;
  if (!totalBytes) return `${TASKS[task]}…`;
  const share = `${TASKS[task]}: ${formatBytes(Math.min(bytes, totalBytes))} of ${formatBytes(totalBytes)}`;
  if (elapsed < 1000 || bytes === 0) return share;
  const left = formatDuration(((totalBytes - bytes) * elapsed) / bytes);
  return `${share}, ${formatBytes(Math.round((bytes * 1000) / elapsed))}/s, ${left} left`;
}
