import { posix } from 'node:path';
import { Refusal } from '../model/failure';
import { isOutside } from '../model/files/paths';
import { CONFIG_FILE } from '../model/run-config';
import { chooseHolder } from '../repair/trash/trash';
import { parseConfig, readConfigText } from '../scan/config-file';
import type { Scanner } from '../scan/scanner';
import type { Changes } from '../storage/changes';

/**
 * Adds a line that the report has offered to a run's `ckpt-triage.toml`, and returns the file's path. The file lies
 * where the run's trash would, since some loaders fail on any other entry in their folder.
 */
export async function declare(
  { disk, folders, frameworks }: Scanner,
  changes: Changes,
  run: string,
  line: string,
): Promise<string> {
  const folder = folders.get(run);
  const offered = Object.values(folder?.triage.report.run?.evidence ?? {}).map(
    (one) => one.basis === 'guessed' && one.settledBy,
  );
  if (!folder || !offered.includes(line)) throw new Refusal('The run has changed since that line was proposed.');
  const holder = await chooseHolder(disk, run, frameworks);
  const path = posix.join(holder, CONFIG_FILE);
  if (isOutside(holder) || (await disk.realPath(holder)) !== disk.absolute(holder))
    throw new Refusal(`${disk.absolute(path)} lies outside the opened folder. Add the line to it by hand.`);
  changes.trust.require(path);

  const own = await readConfigText(disk, holder);
  const { config } = folder.triage.judgement;
  if (own === undefined && config.folder !== undefined)
    throw new Refusal(`A new file here would hide ${config.folder}/${CONFIG_FILE}. Add the line to that one by hand.`);
  const text = `${own ?? ''}${!own || own.endsWith('\n') ? '' : '\n'}${line}\n`;
  await parseConfig(text, path).catch(() => {
    throw new Refusal(`${disk.absolute(path)} already has that key. Change it by hand.`);
  });
  await changes.rewrite(path, text);
  return path;
}
