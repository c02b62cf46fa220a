import { COMMANDS } from '../../app/model/commands/table';
import { WorkerPool } from '../../app/scan/reads/worker-pool';
import { Session } from '../../app/session/session';
import { builtInFrameworks } from '../../main/engine/frameworks';

/** The real engine, in the test's own process, with each request as a method. */
export async function open(
  path,
  { frameworks = builtInFrameworks, workers = new WorkerPool(), ...options } = {},
  send = () => undefined,
) {
  const defaults = { timeoutSeconds: 30, quietSeconds: 600, excludes: [], readOnly: false, streaming: false };
  const session = await Session.open({ path, ...defaults, ...options }, { frameworks, workers }, send);
  const owners = [session, ...session.parts];
  const methods = [...Object.keys(COMMANDS), 'describe'].flatMap((method) => {
    const owner = owners.find((one) => typeof one[method] === 'function');
    return owner ? [[method, owner[method].bind(owner)]] : [];
  });
  return { ...Object.fromEntries(methods), scanner: session.folder.scanner };
}

export async function scanned(path, { deep, values, ...options } = {}) {
  const session = await open(path, options);
  await session.rescan();
  if (deep || values) await session.deepCheck({ values });
  return session;
}

export async function scan(path, options) {
  const report = await (await scanned(path, options)).report();
  const item = (name) => report.items.find((one) => one.path === name);
  const unhealthy = report.items.filter(({ status }) => status !== 'healthy');
  const problems = Object.fromEntries(unhealthy.map((one) => [one.path, one.status]));
  return { ...report, run: report.runs[0], item, problems };
}

export async function fix(path, { forGood = false, ...options } = {}) {
  return (await scanned(path, options)).fix({ selection: {}, forGood });
}

export const prune = async (path, rules, options) => (await scanned(path, options)).prune({ rules });
export const seal = async (path, args = {}) => (await scanned(path)).seal(args);
export const verify = async (path, options) => (await open(path, options)).verifySums();

export const undo = async (path) => (await open(path)).undo({});
export const refusalsOf = ({ outcomes }) => outcomes.flatMap(({ refusal }) => refusal ?? []);

export const kindsOf = ({ fixes }, recommended) =>
  fixes.filter((one) => one.recommended === recommended).map(({ kind }) => kind);
