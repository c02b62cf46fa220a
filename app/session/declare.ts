import { posix } from 'node:path';
import { known } from '../model/evidence';
import { Refusal } from '../model/failure';
import { isOutside } from '../model/files/paths';
import { CONFIG_FILE } from '../model/run-config';
import { chooseHolder, nameFrom } from '../repair/trash/trash';
import { parseConfig, readConfigText } from '../scan/config-file';
import type { Scanner } from '../scan/scanner';
import { GROUNDS, SUMMARIES } from '../text/verdict/fixes';
import { Planner, type PlannedFix } from '../triage/plan/planner';

/**
 * The fix that adds a line, which the report has offered, to a run's `ckpt-triage.toml`. The file lies where the run's
 * trash would, since some loaders fail on any other entry in their folder.
 */
export async function planDeclaration(
  { disk, folders, frameworks }: Scanner,
  run: string,
  line: string,
): Promise<PlannedFix> {
  const folder = folders.get(run);
  const offered = Object.values(folder?.triage.report.run?.evidence ?? {}).map(
    (one) => one?.basis === 'guessed' && one.settledBy,
  );
  if (folder?.config.fault) throw new Refusal(folder.config.fault);
  if (!folder || !offered.includes(line)) throw new Refusal('The run has changed since that line was proposed.');
  const holder = await chooseHolder(disk, run, frameworks);
  const path = posix.join(holder, CONFIG_FILE);
  if (isOutside(holder) || (await disk.realPath(holder)) !== disk.absolute(holder))
    throw new Refusal(`${disk.absolute(path)} lies outside the opened folder. Add the line to it by hand.`);

  const stamp = await disk.freshStamp(path);
  const own = await readConfigText(disk, holder);
  const { judgement } = folder.triage;
  const nearest = judgement.config.folder;
  if (own === undefined && nearest !== undefined)
    throw new Refusal(`A new file here would hide ${nearest}/${CONFIG_FILE}. Add the line to that one by hand.`);
  const [key = ''] = line.split(' ', 1);
  if (key in (await parseConfig(own ?? '', disk.location(path))))
    throw new Refusal(`${disk.absolute(path)} already sets ${key}. Change it by hand.`);

  const name = nameFrom(disk, run, path);
  const text = `${own ?? ''}${!own || own.endsWith('\n') ? '' : '\n'}${line}\n`;
  const fix = new Planner(run, judgement).add({
    kind: 'accept',
    summary: SUMMARIES.declare(line),
    evidence: known(GROUNDS.usersWord),
    names: [],
    steps: [...(stamp ? [{ does: 'trash', name, stamp } as const] : []), { does: 'write', to: name, text }],
  });
  return { ...fix, items: [path] };
}
