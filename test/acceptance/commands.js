import path from 'node:path';
import { vi } from 'vitest';
import { open, scanned } from '../support/engine.js';
import { scratch } from '../support/folders.js';
import { cli } from '../support/processes.js';

/** The commands that a case needs. They run in this process, which is ten times as fast, unless THROUGH_CLI is set. */

const LATEST_STATUS = { one: 0, 'none-loadable': 3, diverged: 3, nothing: 4 };

async function printed(session, root, json) {
  const style = { path: root, flags: '', json, all: false, why: false, isFile: false, screen: { colour: false } };
  const { hasProblems } = await session.printedReport(style);
  let stdout = '';
  for (let piece; (piece = await session.printedPiece());) stdout += piece;
  return { status: Number(hasProblems), stdout };
}

const IN_PROCESS = {
  async scan(root, has) {
    const [deep, values] = [has('--deep'), has('--values')];
    return printed(await scanned(root, { deep, values, quickOnly: !deep && !values }), root, has('--json'));
  },
  async latest(root) {
    const answer = await (await scanned(root, { newestOnly: true })).latest({});
    return {
      status: LATEST_STATUS[answer.found] ?? 2,
      stdout: answer.found === 'one' ? path.join(root, answer.path) : '',
    };
  },
  async fix(root, has) {
    await (await scanned(root, { deep: has('--deep') })).fix({ selection: {} });
    return { status: 0 };
  },
  undo: async (root) => (await open(root)).undo({}),
};

/** Each gets a cache of its own, so that a remembered deep verdict does not reach a quick check. */
export function run([command, root, ...flags], options) {
  vi.stubEnv('XDG_CACHE_HOME', scratch());
  const inProcess = process.env.THROUGH_CLI ? undefined : IN_PROCESS[command];
  return inProcess ? inProcess(root, (flag) => flags.includes(flag)) : cli([command, root, ...flags], options);
}
