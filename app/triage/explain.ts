import { stripVTControlCharacters } from 'node:util';
import { FALL_BACK } from '../layout/messages';
import type { FrameworkRegistry } from '../layout/registry';
import type { Explanation } from '../model/inspection';
import { parentPath } from '../model/paths';
import { isProblem, type Item, type Report } from '../model/report';
import { excerpt, sentences } from '../text/wording';

const MOST_SUSPECTS = 5;
const LONGEST_LINE = 4000;
const MOST_PARTS = 12;
/** A run's folder with a file in it says far more than the file's name, which every run may have. */
const NAMED = 2;

/** Every run of names in a path that the log gives, so that its start, where mounts differ, does not matter. */
function listPathEnds(log: string): Set<string> {
  const ends = new Set<string>();
  for (const word of new Set(log.split(/[\s'"`,;:()[\]<>{}]+/))) {
    const names = word
      .replace(/^--[\w-]+=|\.$/g, '')
      .split(/[\\/]/)
      .filter(Boolean)
      .slice(-MOST_PARTS);
    for (let start = 0; start < names.length; start++) {
      for (let end = start + 1; end <= names.length; end++) ends.add(names.slice(start, end).join('/'));
    }
  }
  return ends;
}

/** How many of a path's last names the log gives in a row. */
function matchLength(path: string, ends: Set<string>): number {
  const names = path.split(/[\\/]/).filter((name) => name !== '' && name !== '.');
  let length = 0;
  while (length < names.length && ends.has(names.slice(-length - 1).join('/'))) length++;
  return length;
}

/** Says what a loader's error means and which files give it. The message narrows the search; the files decide. */
export function explainLog(
  log: string,
  { root, items, fixes, runs, check }: Report,
  { messages }: FrameworkRegistry,
): Explanation {
  const lines = stripVTControlCharacters(log)
    .split(/[\r\n]+/)
    .map((line) => line.slice(0, LONGEST_LINE));
  const known = messages.find(({ pattern }) => lines.some((line) => pattern.test(line)));
  const line = known && lines.findLast((one) => known.pattern.test(one));
  const message = line && excerpt(line.trim(), 400);
  if (known && !known.fits)
    return { message, damage: false, meaning: known.meaning, remedy: known.remedy ?? '', suspects: [] };

  const [ends, endsOfLine] = [listPathEnds(lines.join('\n')), listPathEnds(line ?? '')];
  // This message says which file it means.
  const absent = /No such file or directory: ['"](?:.*[\\/])?([^'"\\/]+)['"]/.exec(line ?? '')?.[1];
  const picked = new Set(runs.map(({ restart }) => restart.picks));
  const folderOf = ({ path, partOf }: Item): string => parentPath(partOf ?? path);
  const scored = items
    .filter((item) => known?.fits?.(item) ?? isProblem(item.status))
    .map((item) => {
      const lengths = [item.path, item.partOf ?? item.path, folderOf(item)].map((path) =>
        matchLength(`${root}/${path}`, ends),
      );
      const [own = 0, owner = 0, folder = 0] = lengths;
      const mention = NAMED * (Math.max(own, owner) + folder + matchLength(item.path, endsOfLine));
      const echoes = item.loaderError !== undefined && known?.pattern.test(item.loaderError);
      // Of a folder and its bad part, the part says more.
      const hints =
        Number(echoes === true) +
        Number(picked.has(item.partOf ?? item.path)) / 2 +
        Number(item.format !== 'folder') / 4;
      return { item, mention, echoes, score: mention + hints };
    })
    .filter(({ mention }) => known ?? mention > 0)
    .filter(({ item, mention }) => absent === undefined || mention > 0 || item.reason.includes(absent))
    .sort((a, b) => b.score - a.score);

  const best = scored[0]?.mention ?? 0;
  // With no path to go by, a file that is known to give this message rules out those known to give another.
  const isEchoed = best === 0 && scored.some(({ echoes }) => echoes);
  const likely = scored
    .filter(({ item, mention, echoes }) => mention === best && (!isEchoed || echoes || !item.loaderError))
    .slice(0, MOST_SUSPECTS);
  const suspects = likely
    .filter(({ item }) => !likely.some((other) => other.item.partOf === item.path))
    .map(({ item, mention }) => ({
      path: item.path,
      folder: folderOf(item),
      reason: item.reason,
      named: mention > 0,
      fixes: fixes
        .filter((fix) => fix.items.includes(item.path) || fix.items.includes(item.partOf ?? ''))
        .map(({ id, summary, recommended }) => ({ id, summary, recommended })),
    }));

  if (!known) {
    const remedy =
      suspects.length > 0
        ? 'But it names something that has a problem.'
        : 'Nor does it name anything here that has a problem.';
    return {
      damage: suspects.length > 0,
      meaning: 'The log holds no loader error that this tool knows.',
      remedy,
      suspects,
    };
  }
  const elsewhere = sentences(
    'But nothing in this folder is damaged in that way.',
    `The job may load from elsewhere${check === 'deep' ? '' : ', or a deep check may show it'}.`,
  );
  return {
    message,
    damage: true,
    meaning: known.meaning,
    remedy: suspects.length > 0 ? (known.remedy ?? FALL_BACK) : elsewhere,
    suspects,
  };
}
