import { Failure } from '../../model/failure';
import { isFoundNaN, isSearched } from '../../series/course/divergence';
import { trailOf } from '../../series/course/trail';
import { loadableVersion, type Version } from '../../series/resume';
import { countOf } from '../../text/wording';
import type { Judgement } from '../../triage/judge';
import { predictRestart } from '../../triage/restart';
import type { Scanner } from '../scanner';
import { checkDeeply, type DeepControl } from './deep-check';

/** NaN spreads and stays, so a run is finite up to some save and not after it. Finds that save by bisection. */
export async function findLastFinite(scanner: Scanner, run: string, control: DeepControl): Promise<string> {
  const judgementOf = (): Judgement => {
    const folder = scanner.folders.get(run);
    if (!folder) throw new Failure('That run is no longer there.');
    return folder.triage.judgement;
  };
  const read = new Set<string>();
  const search = ({ lead, entries }: Version): Promise<void> => {
    read.add(lead.name);
    const paths = entries.map(({ name }) => scanner.pathOf(run, name));
    return checkDeeply(scanner, new Set(paths), { ...control, values: true });
  };
  for (;;) {
    // Judged anew in each round, since reading a save may show that it is corrupt.
    const judgement = judgementOf();
    const { resume } = judgement;
    const history = trailOf(judgement.present.own).filter(
      (version) => isSearched(version) || !read.has(version.lead.name),
    );
    const { picks } = predictRestart(judgement);
    const picked = judgement.entries.get(picks ?? '')?.save;
    // The verdict speaks of these two, whatever is known of their neighbours or of copies of them.
    const spokenOf = [resume, picked && loadableVersion(picked)].find(
      (version) => version && !isSearched(version) && !read.has(version.lead.name),
    );
    if (spokenOf) {
      await search(spokenOf);
      continue;
    }
    if (resume && isSearched(resume) && !isFoundNaN(resume))
      return `${resume.lead.name}, the resume point, holds no NaN.`;
    // NaN that training has since got over is no divergence.
    const lastGood = history.findLastIndex((version) => isSearched(version) && !isFoundNaN(version));
    const firstBad = history.findIndex((version, index) => index > lastGood && isFoundNaN(version));
    const before = firstBad < 0 ? history : history.slice(0, firstBad);
    const unknown = before.slice(lastGood + 1);
    const next: Version | undefined = firstBad < 0 ? unknown.at(-1) : unknown[unknown.length >> 1];
    if (!next) {
      const [good, bad] = [before.at(-1)?.lead.name, history[firstBad]?.lead.name];
      const cost = `${countOf(read.size, 'save')} had to be read.`;
      if (!bad)
        return good
          ? `${good}, the newest save that can be searched, holds no NaN.`
          : 'No save here can be searched for NaN.';
      return good
        ? `${good} is the last finite save, and ${bad} holds NaN. ${cost}`
        : `Even the oldest save, ${bad}, holds NaN. ${cost}`;
    }
    await search(next);
  }
}
