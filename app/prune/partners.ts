import { allOf, groupBy } from '../model/collections';
import { baseName, childPath, parentPath } from '../model/files/paths';
import { isNumbered, parseName } from '../names/name';
import type { Folder } from '../scan/scanner';
import { writtenOf, type Save } from '../series/entries';
import { SAME_SAVE_MS } from '../series/habits';

/** Files that nothing shows to be one save may yet be needed together. So a step that stays, stays whole. */

export interface Partner {
  path: string;
  save: Save;
}

const keyOf = ({ lead: { parsed } }: Save): string => `${parsed.settings} ${parsed.numbers.join()}`;

/** Returns the way to find, for a run that is one rank's folder, the newest save of each other rank. */
export function indexRankFolders(folders: Folder[]): (run: Folder) => Partner[] {
  const groupOf = ({ path }: Folder): string | false => {
    const { ranks, stem } = parseName(baseName(path));
    return ranks.length > 0 && `${parentPath(path)}/${stem}`;
  };
  const newest = new Map(
    [...groupBy(folders.filter(groupOf), groupOf)].map(([group, own]) => {
      const partners = allOf(own, ({ path, triage }) => {
        const { latest } = triage.judgement;
        return latest ? [{ path: childPath(path, latest.lead.name), save: latest.save }] : [];
      });
      return [group, [...new Map(partners.map((one) => [keyOf(one.save), one])).values()]];
    }),
  );
  return (run) => newest.get(groupOf(run)) ?? [];
}

/** Returns the way to find, for a save, one of these that was written with it at its step. A copy is no partner. */
export function indexPartners(partners: Partner[]): (save: Save) => Partner | undefined {
  const isOwn = ({ save }: Partner): boolean => isNumbered(save.lead.parsed) && !save.lead.parsed.standing;
  const index = groupBy(partners.filter(isOwn), ({ save }) => keyOf(save));
  return (save) =>
    index.get(keyOf(save))?.find((one) => Math.abs(writtenOf(one.save) - writtenOf(save)) <= SAME_SAVE_MS);
}
