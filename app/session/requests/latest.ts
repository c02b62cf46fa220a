import type { Arguments } from '../../model/protocol/api';
import { findBestSave } from '../../prune/best-save';
import { checkDeeply, type DeepControl } from '../../scan/deep/deep-check';
import { belowRoot } from '../../scan/root-checkpoint';
import type { Scanner } from '../../scan/scanner';
import type { Judgement } from '../../triage/judge';
import { findLatest, rebaseAnswer } from '../../triage/latest';
import type { LatestAnswer } from '../../model/results/latest';

/** With `deep`, reads only as far back as it must: until the answer is a checkpoint whose every byte has been read. */
export async function answerLatest(
  scanner: Scanner,
  request: Arguments<'latest'>,
  control: DeepControl,
): Promise<LatestAnswer> {
  const { folders, samples, rootCheckpoint } = scanner;
  const { deep, series, best } = request;
  const judgeFolders = async (): Promise<Map<string, Judgement>> => {
    const judged = new Map<string, Judgement>();
    for (const [path, { triage }] of folders) {
      const { judgement } = triage;
      const isFollowed = series === undefined || judgement.series.length < 2;
      judged.set(
        path,
        isFollowed ? judgement : await samples.judge(path, judgement.artifacts, { ...judgement, followsAll: true }),
      );
    }
    return judged;
  };
  for (const read = new Set<string>(); ;) {
    const { answer: newest, chosen } = findLatest(await judgeFolders(), series);
    const { answer, version } =
      best && chosen
        ? await findBestSave(scanner, chosen, request)
        : { answer: newest, version: chosen?.judgement.latest };
    const entries = deep && chosen && answer.found === 'one' ? (version?.entries ?? []) : [];
    const paths = entries
      .map(({ name }) => scanner.pathOf(chosen?.folder ?? '', name))
      .filter((path) => !read.has(path));
    if (paths.length === 0)
      return rebaseAnswer(answer, (path) => (rootCheckpoint && belowRoot(path, rootCheckpoint)) ?? path);
    await checkDeeply(scanner, new Set(paths), control);
    for (const path of paths) read.add(path);
  }
}
