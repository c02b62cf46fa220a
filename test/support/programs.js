import fs from 'node:fs';
import path from 'node:path';

export function findProgram(...names) {
  const folders = (process.env.PATH ?? '').split(path.delimiter);
  return names.flatMap((name) => folders.map((folder) => path.join(folder, name))).find((one) => fs.existsSync(one));
}

export const findChromium = () => findProgram('chromium', 'chromium-browser', 'google-chrome', 'chrome');
