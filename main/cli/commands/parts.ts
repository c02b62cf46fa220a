import nodePath from 'node:path';
import { sumOf } from '../../../app/model/collections';
import { Failure } from '../../../app/model/failure';
import { shellQuote } from '../../../app/text/printable';
import { describeActivity } from '../../../app/text/progress';
import { countOf, formatBytes, formatNumber, listOf } from '../../../app/text/wording';
import { PartsFolder, type Plan } from '../../cluster/parts-folder';
import { runOnSlurm } from '../../cluster/slurm';
import { locate } from '../../remote/locate';
import type { Options } from '../program';
import { paint, print, showProgress, warn } from '../terminal';
import { withFolder } from '../with-folder';
import { printReport } from './scan';

const PROGRESS_EVERY_MS = 2000;

async function makePlan(
  path: string,
  count: number,
  options: Omit<Options<'split'>, 'into'>,
): Promise<[PartsFolder, Plan]> {
  const { host } = await locate(path);
  if (host !== undefined)
    throw new Failure(
      `A deep check is shared out from the cluster itself. Run this command on ${host}, or use "scan --deep".`,
    );
  const { timeout, quietFor, exclude, jobs, maxRate, recall } = options;
  return withFolder(path, options, async ({ engine, root }): Promise<[PartsFolder, Plan]> => {
    await engine.call('rescan');
    const parts = await engine.call('divide', { count });
    const plan = {
      path: nodePath.resolve(path),
      values: options.values === true,
      options: { timeout, quietFor, exclude, jobs, maxRate, recall, readOnly: true },
      parts,
    };
    return [PartsFolder.create(options.parts, root, plan), plan];
  });
}

export async function split(path: string, options: Options<'split'>): Promise<number> {
  const [folder, { parts }] = await makePlan(path, options.into, options);
  print(parts.map((_, index) => paint(`ckpt-triage part ${shellQuote(folder.path)} ${index}`)));
  const bytes = formatBytes(sumOf(parts, (one) => one.bytes));
  warn(
    `${countOf(parts.length, 'part')}, ${bytes} in all. Run each line anywhere, and then: ckpt-triage merge ${shellQuote(folder.path)}`,
  );
  return 0;
}

export async function part(path: string, index: number): Promise<number> {
  const folder = new PartsFolder(path);
  const { path: root, options, parts, values } = folder.plan();
  const own = parts[index];
  if (!own)
    throw new Failure(`There is no part ${index}: the plan has ${countOf(parts.length, 'part')}, numbered from 0.`);
  let savedAt = 0;
  const onBytes = (bytes: number): void => {
    if (Date.now() - savedAt < PROGRESS_EVERY_MS) return;
    savedAt = Date.now();
    folder.saveProgress(index, values ? bytes / 2 : bytes);
  };
  return withFolder(root, { ...options, onBytes }, async ({ engine }) => {
    await engine.call('rescan');
    folder.saveVerdicts(index, await engine.call('checkPart', { part: own, values }));
    return 0;
  });
}

export function merge(path: string, style: Options<'merge'>): Promise<number> {
  const folder = new PartsFolder(path);
  const { path: root, options, parts } = folder.plan();
  const results = parts.map((_, index) => folder.verdictsOf(index));
  const failed = results.flatMap((result, index) => (result ? [] : String(index)));
  if (failed.length > 0)
    warn(`No result from part ${listOf(failed, 8)}, so those files are unreadable. Any logs are in ${folder.path}.`);
  return withFolder(root, options, async (opened) => {
    await opened.engine.call('rescan');
    await opened.engine.call('mergeParts', { parts, results });
    return printReport(opened, root, { ...options, ...style });
  });
}

export async function scanOnSlurm(path: string, count: number, options: Options<'scan'>): Promise<number> {
  if (!options.deep && !options.values) throw new Failure('--slurm shares out a deep check. Add --deep or --values.');
  const [folder, plan] = await makePlan(path, count, options);
  const [began, totalBytes] = [Date.now(), sumOf(plan.parts, ({ bytes }) => bytes)];
  if (plan.parts.length > 0) {
    await runOnSlurm(folder, plan, options.sbatch ?? [], {
      onSubmitted: (job) =>
        warn(
          `Submitted job ${job}: ${countOf(plan.parts.length, 'task')}, with their files in ${folder.path}. Ctrl-C cancels it.`,
        ),
      onNotCancelled: (command) => warn(`The job could not be cancelled. Try again with: ${command}`),
      onProgress(progress) {
        const bytes = progress.reduce<number>(
          (sum, one, index) => sum + (one === 'done' ? (plan.parts[index]?.bytes ?? 0) : one),
          0,
        );
        const done = `${formatNumber(progress.filter((one) => one === 'done').length)} of ${countOf(progress.length, 'task')} done`;
        showProgress(
          `${done}. ${describeActivity({ task: 'deep', files: 0, bytes, totalBytes, elapsed: Date.now() - began })}`,
        );
      },
    });
    showProgress(undefined);
  }
  const status = await merge(folder.path, options);
  if (options.parts === undefined && folder.progress(plan).every((one) => one === 'done')) folder.remove();
  return status;
}
