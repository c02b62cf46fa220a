import nodePath from 'node:path';
import { groupBy } from '../../../app/model/collections';
import { Failure } from '../../../app/model/failure';
import { REPORT_SCHEMA } from '../../../app/model/report';
import { CONFIG_FILE } from '../../../app/model/run-config';
import type { Arguments } from '../../../app/model/protocol/api';
import { printable, printableJson, shellQuote } from '../../../app/text/printable';
import { commandFor } from '../../../app/text/verdict/next-step';
import { listOf } from '../../../app/text/wording';
import type { LatestAnswer } from '../../../app/model/results/latest';
import type { Options } from '../program';
import { sameFolder } from '../same-folder';
import { print, warn } from '../terminal';
import { withFolder } from '../with-folder';

type LatestOptions = Options<'latest', keyof Arguments<'latest'>>;

const EXIT_STATUSES: Record<LatestAnswer['found'], number> = {
  one: 0,
  'none-loadable': 3,
  diverged: 3,
  nothing: 4,
  'no-best': 2,
  several: 2,
  'several-series': 2,
  'no-such-series': 2,
  'two-tries': 2,
  interrupted: 2,
  unreadable: 2,
};

export function latest(path: string, options: LatestOptions): Promise<number> {
  const { deep = false, json, series, best, metric, mode } = options;
  if (!best && (metric ?? mode)) throw new Failure('--metric and --mode say what is best, so they go with --best.');
  return withFolder(
    path,
    { ...options, newestOnly: series === undefined && !best },
    async ({ engine, file, host, given }) => {
      await engine.call('rescan');
      const answer = await engine.call('latest', { deep, series, best, metric, mode });
      // Through the path as given: its real one may not exist on the node that runs the job.
      const paths = host === undefined ? nodePath : nodePath.posix;
      const folder = file === undefined ? given : paths.dirname(given);
      const latest = answer.found === 'one' ? paths.resolve(folder, answer.path) : null;
      if (json) print([printableJson({ schema: REPORT_SCHEMA, latest, ...answer })]);
      else {
        for (const line of explainAnswer(answer, path, options)) warn(line);
        if (latest) print([process.stdout.isTTY ? printable(latest) : latest]);
      }
      return EXIT_STATUSES[answer.found];
    },
  );
}

export function explainAnswer(answer: LatestAnswer, path: string, options: Options<'latest', 'series'>): string[] {
  const passedOver = [...groupBy('passedOver' in answer ? answer.passedOver : [], (one) => one.why)];
  return [
    ...('events' in answer ? answer.events.map(({ summary }) => summary) : []),
    ...passedOver.map(([why, own]) => `Passed over ${listOf(own.map((one) => one.path))}: ${why}.`),
    ...explainChoice(answer, path, options),
  ];
}

function explainChoice(answer: LatestAnswer, path: string, options: Options<'latest', 'series'>): string[] {
  const [wanted, fix] = [options.series, commandFor('fix', sameFolder(path, options))];
  const choices =
    'series' in answer
      ? answer.series.map(({ name, latest }) => `  --series ${shellQuote(name)}  ${latest ?? 'has nothing to load'}`)
      : [];
  switch (answer.found) {
    case 'one':
      return answer.evidence.basis === 'guessed' ? [`This is a guess. ${answer.evidence.why}`] : [];
    case 'diverged':
      return answer.lastSound === null
        ? []
        : [`To go back to it: ${fix} --back-to ${shellQuote(answer.lastSound)} --yes`];
    case 'no-best':
      return answer.choices.length === 0
        ? ['No save holds a metric, so nothing says which is the best.']
        : [
            'The metrics disagree. Choose one with --metric, and --mode if need be:',
            ...answer.choices.map(({ path, why }) => `  ${path}  ${why}`),
          ];
    case 'none-loadable':
      return [`There are checkpoints in ${path}, but none that a job can load as it stands.`];
    case 'nothing':
      return [`There are no checkpoints in ${path}.`];
    case 'several':
      return [`Several runs have a checkpoint: ${listOf(answer.paths, 5)}. Give one run's folder.`];
    case 'several-series':
      return ['Several series of saves overlap in time. Choose one:', ...choices];
    case 'no-such-series':
      return [`"${wanted}" names no single series in ${path}.${choices.length > 0 ? ' Choose one:' : ''}`, ...choices];
    case 'two-tries':
      return [
        answer.evidence.why,
        `If it is one training, add this line to ${CONFIG_FILE}: ${answer.evidence.settledBy}`,
        `If it is two, this lists the ways to settle it: ${fix}`,
      ];
    case 'interrupted':
      return [`A fix was interrupted in ${listOf(answer.paths, 5)}. Run "fix --yes" or "undo" first.`];
    case 'unreadable':
      return [
        `${listOf(answer.paths, 5)} could not be checked and may change the answer. "ckpt-triage scan" says why.`,
      ];
  }
}
