import fs from 'node:fs';
import path from 'node:path';
import { TRASH } from '../support/folders.js';
import { at, differences, inside, snapshot, walk } from './trees.js';

/** Each holds what a command did against a case, and returns the faults. */

const NO_TRASH_BESIDE = /^(checkpoint_\d+|fetch-manifest\.json|\.metadata|trainer_state\.json)$/;
const PROBLEMS = new Set(['torn', 'corrupt', 'orphaned', 'missing', 'unreadable']);

export function judgeScan(
  { status: code, stdout, stderr },
  { status, mayFlag = [], intact = {}, warnings = {}, nonFinite, resume, runs, restart, state, ended },
) {
  let report;
  try {
    report = JSON.parse(stdout);
  } catch {
    return [`no JSON (exit ${code}): ${stderr}`];
  }
  if (report.schema !== 1 || !Array.isArray(report.items) || !Array.isArray(report.runs)) return ['not schema 1'];
  const faults = [];
  const items = new Map(report.items.map((item) => [item.path, item]));
  for (const [name, wanted] of Object.entries(status)) {
    const accepted = [wanted].flat().flatMap((one) => (one === 'ignored' ? ['absent', 'healthy'] : one));
    const found = items.get(name)?.status ?? 'absent';
    if (!accepted.includes(found)) faults.push(`${name} is ${found}, should be ${accepted.join(' or ')}`);
  }
  for (const item of report.items.filter((item) => item.status !== 'healthy')) {
    if (!(item.path in status) && !mayFlag.some((top) => inside(item.path, top)))
      faults.push(`false alarm: ${item.path} is ${item.status}`);
    if (!item.reason) faults.push(`${item.path} has no reason`);
  }
  for (const [name, wanted] of Object.entries(intact)) {
    if (items.get(name)?.intact !== wanted) faults.push(`${name} should have intact: ${wanted}`);
  }
  for (const [name, wanted] of Object.entries(warnings)) {
    for (const one of wanted) if (!items.get(name)?.warnings?.includes(one)) faults.push(`${name} should warn ${one}`);
  }
  if (nonFinite) {
    const found = report.items.filter((item) => item.warnings?.includes('non-finite')).map((item) => item.path);
    if (String(found.sort()) !== String([...nonFinite].sort()))
      faults.push(`non-finite: [${found}], should be [${nonFinite}]`);
  }
  if (resume) {
    const found = report.runs.map((one) => one.resume).filter((one) => one !== null);
    if (found.length > 1 || !resume.includes(found[0] ?? null)) {
      faults.push(`resume is ${JSON.stringify(found)}, should be one of ${JSON.stringify(resume)}`);
    }
  }
  if (runs !== undefined && report.runs.length !== runs) faults.push(`${report.runs.length} runs, should be ${runs}`);
  const outcome = report.runs[0]?.restart?.outcome;
  if (restart && !restart.includes(outcome)) faults.push(`restart is ${outcome}, should be ${restart.join(' or ')}`);
  if (state && !state.includes(report.runs[0]?.state))
    faults.push(`the run is ${report.runs[0]?.state}, should be ${state.join(' or ')}`);
  const cause = report.runs[0]?.ended?.cause ?? null;
  if (ended && !ended.includes(cause)) faults.push(`ended by ${cause}, should be ${ended.join(' or ')}`);
  const wantedCode = report.items.some((item) => PROBLEMS.has(item.status)) ? 1 : 0;
  if (code !== wantedCode) faults.push(`exit ${code}, should be ${wantedCode}`);
  return faults;
}

export function judgeLatest({ status: code, stdout }, root, { latest: accepted, latestExit = 3 }) {
  const found = stdout.trim() ? path.relative(root, stdout.trim()) || '.' : null;
  if (!accepted.includes(found)) return [`printed ${found}, should be one of ${JSON.stringify(accepted)}`];
  const wantedCodes = found ? [0] : [latestExit].flat();
  return wantedCodes.includes(code) ? [] : [`exit ${code}, should be ${wantedCodes.join(' or ')}`];
}

export function judgeExplain({ status: code, stdout }, { suspect, avoid }) {
  if (code !== 0) return [`exit ${code}, should be 0`];
  const first = JSON.parse(stdout).suspects[0]?.path ?? null;
  const isRight = suspect.some((top) => top === first || (top && first && inside(first, top)));
  const faults = isRight ? [] : [`the first suspect is ${first}, should be in ${JSON.stringify(suspect)}`];
  return avoid && new RegExp(avoid, 'i').test(stdout) ? [...faults, `it speaks of /${avoid}/`] : faults;
}

export const judgeWords = ({ stdout }, patterns) =>
  patterns
    .filter((pattern) => !new RegExp(pattern, 'i').test(stdout.replace(/\s+/g, ' ')))
    .map((pattern) => `it does not speak of /${pattern}/`);

export function judgePrune(root, before, { mayGo = [], mustGo = [] }) {
  const found = snapshot(root);
  const kept = new Map([...before].filter(([name]) => ![...mayGo, ...mustGo].some((top) => inside(name, top))));
  const harmed = [...kept]
    .filter(([name, digest]) => found.get(name) !== digest)
    .map(([name]) => `${name} should stay`);
  return [...harmed.slice(0, 8), ...mustGo.filter((name) => found.has(name)).map((name) => `${name} should go`)];
}

export function judgeFix(root, before, { moved = {}, copied = {}, gone = [], text = {}, links = {} } = {}) {
  const left = [...gone, ...Object.values(moved)];
  const wanted = new Map([...before].filter(([name]) => !left.some((top) => inside(name, top))));
  for (const [to, from] of Object.entries({ ...moved, ...copied })) {
    for (const [name, digest] of before) if (inside(name, from)) wanted.set(to + name.slice(from.length), digest);
  }
  const found = snapshot(root);
  const faults = [];
  const compare = (name, accepted, read) => {
    const content = found.has(name) ? read(path.join(root, name)) : null;
    if (![accepted].flat().some((one) => at(root, one) === content))
      faults.push(`${name} holds ${JSON.stringify(content)}`);
    wanted.delete(name);
    found.delete(name);
  };
  for (const [name, accepted] of Object.entries(text))
    compare(name, accepted, (file) => fs.readFileSync(file, 'utf8').trim());
  for (const [name, accepted] of Object.entries(links)) compare(name, accepted, (file) => fs.readlinkSync(file));
  for (const name of Object.keys(copied)) {
    if (found.has(name) && fs.lstatSync(path.join(root, name)).nlink > 1) faults.push(`${name} is a hard link`);
  }
  for (const trash of walk(root).filter((name) => path.basename(name) === TRASH)) {
    const neighbours = fs.readdirSync(path.dirname(path.join(root, trash)));
    if (neighbours.some((name) => NO_TRASH_BESIDE.test(name))) faults.push(`${trash} is in a loader's way`);
  }
  return [...faults, ...differences(wanted, found)];
}
