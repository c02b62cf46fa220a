import { constants } from 'node:os';
import nodePath from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { split } from 'shlex';
import { Failure, messageOf, UntrustedMount } from '../../../../app/model/failure';
import type { JobExit, Prepared } from '../../../../app/model/launch';
import { FINISHED } from '../../../../app/model/results/latest';
import { ask, guard } from '../../../guard/guard';
import { Job } from '../../../guard/job';
import { Sentinel } from '../../../guard/sentinel';
import { describeSelf } from '../../../guard/starter';
import { locate } from '../../../remote/locate';
import { sessionOptionsOf } from '../../../window-options';
import type { Options } from '../../program';
import { flushOutput, HOW_TO_TRUST, showProgress, warn } from '../../terminal';
import { withFolder } from '../../with-folder';
import { explainAnswer } from '../latest';

type RunOptions = Options<'run', 'series'>;
type Ready = Extract<Prepared, { is: 'ready' }> & { record: string };

const NOT_RUN = 125;
const ASK_AGAIN_MS = 2000;

const say = (text: string): void => warn(`ckpt-triage: ${text}`);

function wordsOf(text: string | undefined): string[] {
  try {
    return split(text ?? '');
  } catch {
    throw new Failure('--with has a quote that is not closed, or ends in a backslash.');
  }
}

/** Takes the lock, mends the folder and chooses the save. Nothing if the job may not start, which has then been said. */
function prepare(dir: string, options: RunOptions, sentinel: Sentinel): Promise<Ready | undefined> {
  return withFolder(dir, options, async ({ engine }) => {
    const by = await describeSelf(sentinel.pid);
    const { record } = await engine.call('claimFolder', { by, allowsFreshStart: options.allowFreshStart });
    sentinel.order({ record });
    const request = { record, series: options.series, isTold: options.with !== undefined, keepsCopy: options.copy };
    let prepared: Prepared | undefined;
    try {
      for (const said = new Set<string>(); !prepared || prepared.is === 'waiting';) {
        if (prepared) await sleep(ASK_AGAIN_MS);
        prepared = await engine.call('prepareLaunch', request);
        showProgress(undefined);
        for (const note of prepared.notes) if (!said.has(note)) say(note);
        for (const note of prepared.notes) said.add(note);
      }
      if (prepared.is === 'ready') return { ...prepared, record };
      const { answer } = prepared;
      const mark = answer.found === 'none-loadable' && answer.passedOver.find(({ why }) => why === FINISHED);
      if (mark) say(`The training has finished: ${mark.path} marks its end, and its framework will not resume it.`);
      else for (const line of explainAnswer(answer, dir, options)) say(line);
      return undefined;
    } finally {
      if (prepared?.is !== 'ready') await engine.call('endLaunch', { record }).catch(() => undefined);
    }
  });
}

/** The caller sees what it would have seen of the job itself. */
async function exitAs({ status, signal }: JobExit): Promise<number> {
  if (status !== undefined || signal === undefined) return status ?? NOT_RUN;
  const number = constants.signals[signal as NodeJS.Signals];
  await flushOutput();
  // The others would make Node dump its own core, or start its debugger.
  if (['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGKILL'].includes(signal))
    process.removeAllListeners(signal).kill(process.pid, signal);
  return 128 + number;
}

async function start(
  dir: string,
  command: string[],
  options: RunOptions,
  sentinel: Sentinel,
): Promise<JobExit | undefined> {
  const words = wordsOf(options.with);
  if ((await locate(dir)).host !== undefined)
    throw new Failure('"run" starts its job on this machine, so it takes no HOST:PATH. Run it on that host.');
  const ready = await prepare(dir, options, sentinel);
  if (!ready) return void say('The job was not started.');

  // Through the path as given: its real one may not exist on the other nodes of the job.
  const resume = ready.resume === null ? undefined : nodePath.resolve(dir, ready.resume);
  const added = resume === undefined ? [] : words.map((word) => word.replaceAll('{}', () => resume));
  const [{ record }, session] = [ready, sessionOptionsOf(nodePath.resolve(dir), options)];
  await flushOutput();
  const job = await Job.start([...command, ...added], { ...process.env, CKPT_TRIAGE_RESUME: resume }).catch(
    async (error: unknown) => {
      await ask(session, 'endLaunch', { record }).catch(() => undefined);
      throw error;
    },
  );
  const outcome = await guard(job, ready, { session, record, sentinel, say });
  if (outcome !== 'started-over') return outcome;
  const how = words.length > 0 ? `that it acts on ${options.with}` : 'how it finds its save, or tell it with --with';
  return void say(`The job did not resume. Check ${how}. If a fresh start is meant, add --allow-fresh-start.`);
}

export async function run(dir: string, command: string[], options: RunOptions): Promise<number> {
  // Until there is a job to warn, these mean nothing. Node would start its debugger, or die.
  if (process.platform !== 'win32') for (const signal of ['SIGUSR1', 'SIGUSR2']) process.on(signal, () => undefined);
  const sentinel = new Sentinel();
  const exit = await start(dir, command, options, sentinel).catch((error: unknown) => {
    showProgress(undefined);
    say(messageOf(error));
    if (error instanceof UntrustedMount) say(HOW_TO_TRUST);
    return void say('The job was not started.');
  });
  sentinel.close();
  return exit ? exitAs(exit) : NOT_RUN;
}
