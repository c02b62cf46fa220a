import type { RunFiles } from '../layout/framework';
import type { FrameworkRegistry } from '../layout/registry';
import type { Artifact, Pointer, RestartRule } from '../model/artifact';
import { greatest } from '../model/collections';
import { baseName, childPath, parentPath } from '../model/files/paths';
import type { Whole } from '../model/finding';
import { isNumbered } from '../names/name';
import type { Entry } from '../series/entries';
import { compareEntries } from '../series/order';

/** Finds which framework saved a run, and applies what follows from that alone. */

export function runFilesOf(artifacts: Artifact[], location: string): RunFiles {
  const wholes: Whole[] = [];
  for (const one of artifacts)
    if (one.kind === 'checkpoint' && one.finding.verdict === 'whole') wholes.push(one.finding);
  const keys = [...new Set(wholes.map(({ facts }) => facts.keys ?? ''))].join(' ').split(' ');
  return {
    names: artifacts.map(({ name }) => name),
    location,
    facts: wholes.at(-1)?.facts ?? {},
    holds: (key) => keys.includes(key),
    hasFormat: (format) => wholes.some((whole) => whole.format === format),
  };
}

/** Of a run's folders, the newest that is certain of its framework decides. With no such folder, its files do. */
export function restartRuleOf(
  entries: Map<string, Entry>,
  files: RunFiles,
  frameworks: FrameworkRegistry,
): RestartRule | undefined {
  const folders = [...entries.values()].filter(({ checkpoint }) => checkpoint?.folder?.restartRule);
  const certainty = ({ checkpoint }: Entry): number => (checkpoint?.folder?.restartRule?.guess ? 0 : 1);
  // A step's folder says more of the run than an export beside it does.
  const isStep = ({ parsed }: Entry): number => Number(isNumbered(parsed));
  const newest = greatest(
    folders,
    (a, b) => certainty(a) - certainty(b) || isStep(a) - isStep(b) || compareEntries(a, b),
  );
  const loadedAs = (name: string): string => {
    const file = entries.get(name)?.checkpoint?.folder?.loadedFile;
    return file === undefined ? name : childPath(name, file);
  };
  const inner = [...entries.values()].filter(({ checkpoint }) => checkpoint?.folder?.loadedFile);
  const names = inner.length > 0 ? [...files.names, ...inner.map(({ name }) => loadedAs(name))] : files.names;
  const rule = newest?.checkpoint?.folder?.restartRule ?? frameworks.restartRuleOfFiles({ ...files, names });
  if (!rule || inner.length === 0) return rule;
  const resumeWith = (path: string): string => {
    const loaded = `${parentPath(path)}/${loadedAs(baseName(path))}`;
    return rule.resumeWith?.(loaded) ?? loaded;
  };
  return { ...rule, loadedAs, resumeWith };
}

/** The pointer as the run's own framework reads it. */
export function inOwnDialect(pointer: Pointer, rule: RestartRule | undefined): Pointer {
  const { name, leftover, reading, text, stamp } = pointer;
  const dialect = (leftover?.of ?? name) === rule?.pointerName && stamp?.kind !== 'link' ? rule.dialect : undefined;
  if (!dialect) return pointer;
  if (reading.says !== 'sibling') return { ...pointer, dialect };
  return { ...pointer, dialect, reading: { ...reading, flaw: reading.flaw ?? dialect.flaw?.(text.trim()) } };
}

/** The file that marks the training as over, if the framework has left one. */
export function findFinishingMark(entries: Map<string, Entry>, rule: RestartRule | undefined): Entry | undefined {
  if (!rule?.isFinished) return undefined;
  return [...entries.values()].find(
    ({ name, status, facts }) => status === 'healthy' && rule.sees?.test(name) && rule.isFinished?.(facts),
  );
}
