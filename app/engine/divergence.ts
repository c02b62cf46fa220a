import { Failure } from '../failure';
import { countOf } from '../text/wording';
import { historyOf, holdsNaN, isSearched } from '../triage/divergence';
import type { Judgement } from '../triage/judge';
import type { Version } from '../triage/resume';
import { checkDeeply, type DeepControl } from './deep-check';
import type { Survey } from './survey';

/** NaN spreads and stays, so a run is finite up to some save and not after it. Finds that save by bisection. */
export async function findLastFinite(survey: Survey, run: string, control: DeepControl): Promise<string> {
  const judgementOf = (): Judgement => {
    const folder = survey.folders.get(run);
    if (!folder) throw new Failure('That run is no longer there.');
    return folder.triage.judgement;
  };
  const read = new Set<string>();
  for (;;) {
    // Judged anew in each round, since reading a save may show that it is corrupt.
    const history = historyOf(judgementOf()).filter((version) => isSearched(version) || !read.has(version.lead.name));
    const firstBad = history.findIndex(holdsNaN);
    const before = firstBad < 0 ? history : history.slice(0, firstBad);
    const unknown = before.slice(before.findLastIndex(isSearched) + 1);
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
    read.add(next.lead.name);
    const paths = next.entries.map(({ name }) => survey.pathOf(run, name));
    await checkDeeply(survey, new Set(paths), { ...control, values: true });
  }
}
