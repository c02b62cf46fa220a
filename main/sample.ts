import fs from 'node:fs';
import os from 'node:os';
import nodePath from 'node:path';
import { SAMPLE_FOLDER } from './built-files';

/** Copies the sample runs to a scratch folder, dated as their crash left them. */
export function copySample(): string {
  const copy = fs.realpathSync(fs.mkdtempSync(nodePath.join(os.tmpdir(), 'ckpt-triage-sample-')));
  const minutesOld = JSON.parse(fs.readFileSync(nodePath.join(SAMPLE_FOLDER, 'ages.json'), 'utf8')) as Record<
    string,
    number
  >;
  const date = (path: string, minutes: number): void => {
    const time = new Date(Date.now() - minutes * 60_000);
    fs.utimesSync(nodePath.join(copy, path), time, time);
  };
  for (const [path, minutes] of Object.entries(minutesOld)) {
    fs.mkdirSync(nodePath.join(copy, nodePath.dirname(path)), { recursive: true });
    // Not `copyFile`, which would keep the read-only mode of an installed file.
    fs.writeFileSync(nodePath.join(copy, path), fs.readFileSync(nodePath.join(SAMPLE_FOLDER, path)));
    date(path, minutes);
  }
  for (const [path, minutes] of Object.entries(minutesOld)) date(nodePath.dirname(path), minutes);
  return copy;
}

export function removeSample(copy: string): void {
  fs.rmSync(copy, { recursive: true, force: true });
}
