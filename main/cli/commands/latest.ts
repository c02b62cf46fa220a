import nodePath from 'node:path';
import { REPORT_SCHEMA } from '../../../app/model/report';
import { CONFIG_FILE } from '../../../app/model/run-config';
import { printable, printableJson, shellQuote } from '../../../app/text/printable';
import { listOf } from '../../../app/text/wording';
import type { LatestAnswer } from '../../../app/triage/latest';
import type { ReadOptions } from '../../window-options';
import { print, warn } from '../terminal';
import { withFolder } from '../with-folder';

interface LatestOptions extends ReadOptions {
  deep?: boolean;
  json?: boolean;
  series?: string;
}

const EXIT_STATUSES: Record<LatestAnswer['found'], number> = {
  one: 0,
  'none-loadable': 3,
  nothing: 4,
  several: 2,
  'several-series': 2,
  'no-such-series': 2,
  'two-tries': 2,
  interrupted: 2,
  unreadable: 2,
};

export function latest(path: string, options: LatestOptions): Promise<number> {
  const { deep = false, json, series } = options;
  return withFolder(path, { ...options, newestOnly: series === undefined }, async ({ engine, file, host, given }) => {
    await engine.call('rescan');
    const answer = await engine.call('latest', { deep, series });
    // Through the path as given: its real one may not exist on the node that runs the job.
    const paths = host === undefined ? nodePath : nodePath.posix;
    const folder = file === undefined ? given : paths.dirname(given);
    const latest = answer.found === 'one' ? paths.resolve(folder, answer.path) : null;
    if (json) print([printableJson({ schema: REPORT_SCHEMA, latest, ...answer })]);
    else {
      if ('passedOver' in answer) for (const one of answer.passedOver) warn(`Passed over ${one.path}: ${one.why}.`);
      for (const line of explainAnswer(answer, path, series)) warn(line);
      if (latest) print([process.stdout.isTTY ? printable(latest) : latest]);
    }
    return EXIT_STATUSES[answer.found];
  });
}

function explainAnswer(answer: LatestAnswer, path: string, wanted: string | undefined): string[] {
  const choices =
    'series' in answer
      ? answer.series.map(({ name, latest }) => `  --series ${shellQuote(name)}  ${latest ?? 'has nothing to load'}`)
      : [];
  switch (answer.found) {
    case 'one':
      return answer.evidence.basis === 'guessed' ? [`This is a guess. ${answer.evidence.why}`] : [];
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
        "If it is two, move the earlier try's saves to another folder.",
      ];
    case 'interrupted':
      return [`A fix was interrupted in ${listOf(answer.paths, 5)}. Run "fix --yes" or "undo" first.`];
    case 'unreadable':
      return [`${listOf(answer.paths, 5)} could not be checked and may be newer. "ckpt-triage scan" says why.`];
  }
}
