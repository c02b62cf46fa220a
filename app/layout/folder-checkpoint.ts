import { checkpointReader, type Reader } from '../formats/reader';
import {
  asSalvage,
  verdictOf,
  type AuxiliaryFile,
  type Checkpoint,
  type FolderFacts,
  type Leftover,
  type Rename,
} from '../model/artifact';
import { greatest, groupBy, median } from '../model/collections';
import { baseName, childPath, parentPath } from '../model/files/paths';
import { ownStamp, stampOfFiles } from '../model/files/stamp';
import { torn, type Finding } from '../model/finding';
import { brokenLeftover, salvagedFrom, wholeLeftover } from '../text/verdict/items';
import { countOf, sentences } from '../text/wording';
import { Checklist, type CheckedPart } from './checklist';
import { isHeldOpen, isSidePath, mayBeCheckpoint } from './file-kinds';
import { judgeChecklist } from './folder-verdict';
import type { FolderLayout } from './framework';
import type { FrameworkRegistry } from './registry';
import { sourceOfSalvage } from './salvage-names';
import { withRenames, type Tree } from './tree';

/** Judges a folder as its own loader would, and sees whether finishing its commit would mend it. */
export async function inspectFolderCheckpoint(
  tree: Tree,
  layout: FolderLayout,
  frameworks: FrameworkRegistry,
): Promise<Checkpoint> {
  const { checkpoint, renames } = await assemble(tree, layout, frameworks);
  if (checkpoint.finding.verdict === 'whole' || renames.length === 0 || !checkpoint.folder) return checkpoint;
  const { checkpoint: result } = await assemble(withRenames(tree, renames), layout, frameworks);
  if (result.finding.verdict !== 'whole' || result.finding.zeroed) return checkpoint;
  return { ...checkpoint, folder: { ...checkpoint.folder, commit: { renames, result } } };
}

async function assemble(
  tree: Tree,
  layout: FolderLayout,
  frameworks: FrameworkRegistry,
): Promise<{ checkpoint: Checkpoint; renames: Rename[] }> {
  const { name, listed } = tree;
  const byName = frameworks.leftoverOf(name);
  const checklist = new Checklist(tree, byName?.of ?? name, byName, frameworks.formats, frameworks.nestedLayouts);
  await layout.inspect(checklist);
  if (checklist.isLearned) {
    const why = "its fellow shards' names say how many there are.";
    const absent = frameworks
      .absentFiles([...tree.entries.keys()], () => undefined)
      .filter((path) => !checklist.parts.has(path));
    await Promise.all(absent.map((path) => checklist.needTensors(path, { why })));
  }
  const unasked = [...tree.entries].flatMap(([path, { content }]) =>
    content.kind === 'folder' || checklist.parts.has(path) ? [] : path,
  );
  const rest = checklist.holdsNothingElse
    ? []
    : unasked.filter((path) => mayBeCheckpoint(baseName(path), frameworks.formats));
  const others = (await Promise.all(rest.map((path) => inspectOther(checklist, path, frameworks)))).flat();

  const entries = [...tree.entries.values()];
  const content = stampOfFiles(entries.map((entry) => entry.content));
  const { marker, restartRule, warnings, uploadsRun, leftover, optional, dataBecause } = checklist;
  const finding = judgeChecklist(checklist);
  const checkpoint: Checkpoint = {
    kind: 'checkpoint',
    name,
    leftover,
    finding,
    stamp: ownStamp(entries),
    // A copy that keeps its files' times shows only in the folder's own.
    content: {
      ...content,
      modified:
        finding.verdict === 'whole'
          ? content.modified
          : Math.max(content.modified, listed, marker?.stamp.modified ?? 0),
    },
    folder: {
      restartRule,
      warnings,
      uploadsRun,
      files: tree.entries,
      listed,
      written: findWritten(checklist),
      isLearned: checklist.isLearned,
      optional,
      results: checklist.results,
      dataBecause,
      loadedFile: checklist.loadedFile,
      evidence: finding.verdict === 'whole' ? undefined : checklist.evidence,
      presumed: finding.verdict === 'torn' ? findPresumed(checklist, unasked, others) : undefined,
      isCommitted: checklist.isCommitted,
      isConversion: checklist.isConversion,
      doubt: finding.verdict === 'whole' ? checklist.doubt : undefined,
      parts: [...[...checklist.parts.values()].map((part) => toAuxiliary(part, tree)), ...others],
      marker: marker && {
        ...marker,
        kind: 'auxiliary',
        role: 'marker',
        status: 'orphaned',
        reason: `Marks ${name} as unfinished. The framework removes it when the save is done.`,
      },
      pinned: [...tree.entries.keys()].some((path) => isHeldOpen(baseName(path))),
    },
  };
  return { checkpoint, renames: findRenames(checklist, others) };
}

/** Nothing if the damage is shown: by a bad file, a temp file, a mark, or an index that names what is absent. */
function findPresumed(checklist: Checklist, unasked: string[], others: AuxiliaryFile[]): FolderFacts['presumed'] {
  const all = [...checklist.parts.values()];
  const [absent, present] = [all.filter((part) => part.absent), all.filter((part) => !part.absent)];
  if (checklist.leftover ?? (absent.some(({ isIndexed }) => isIndexed) || others.some(({ role }) => role === 'temp')))
    return undefined;
  const whole = judgeChecklist(checklist, present);
  return whole.verdict === 'whole'
    ? { absent: absent.map(({ path }) => path), unasked: unasked.filter((path) => !isSidePath(path)), whole }
    : undefined;
}

/** The middle time of its parts, which an export that was added later does not move. */
function findWritten({ parts, tree }: Checklist): number | undefined {
  const times = [...parts.values()].flatMap(
    ({ path, needed }) => (needed && tree.entries.get(path)?.content.modified) || [],
  );
  return median(times);
}

function toAuxiliary({ path, finding, absent, noun, isIndexed }: CheckedPart, tree: Tree): AuxiliaryFile {
  const tensors = finding.verdict === 'whole' ? finding.facts.tensors : undefined;
  const verified = finding.verdict === 'whole' && finding.depth === 'deep' && finding.checksums;
  const whole = `${verified ? 'Every checksum matches' : 'Whole'}${tensors ? `: ${countOf(tensors, 'tensor')}` : ''}.`;
  const verdict = verdictOf(finding, 'part', sentences(whole, finding.verdict === 'whole' && finding.note));
  const onLoad = 'onLoad' in finding ? finding.onLoad : undefined;
  if (onLoad?.outcome === 'crashes') verdict.loaderError = onLoad.error;
  return {
    kind: 'auxiliary',
    name: path,
    noun,
    isIndexed,
    ...tree.entries.get(path),
    ...verdict,
    ...(absent && { status: 'missing' }),
  };
}

/** A file that the loader does not ask for. It never decides the folder's verdict. */
async function inspectOther(
  checklist: Checklist,
  path: string,
  frameworks: FrameworkRegistry,
): Promise<AuxiliaryFile[]> {
  const { tree } = checklist;
  const found = { kind: 'auxiliary', name: path, ...tree.entries.get(path) } as const;
  if (frameworks.namesAuxiliaryFile(`${tree.location}/${path}`)) {
    const { finding, data } = await tree.read(path, frameworks.auxiliaryReader(`${tree.location}/${path}`));
    const verdict = finding?.verdict === 'unreadable' ? verdictOf(finding, 'temp', '') : data;
    return verdict ? [{ ...found, ...verdict }] : [];
  }

  const leftover = frameworks.leftoverOf(baseName(path));
  const loaded = leftover ? childPath(parentPath(path), leftover.of) : path;
  const claim = frameworks.formats.claimOf(sourceOfSalvage(baseName(loaded)));
  const reader: Reader<unknown> | undefined = checklist.parts.get(loaded)?.reader ?? (claim && checkpointReader(claim));
  if (!reader) return [];
  if (!leftover) await checklist.check(path, reader, false);
  const { finding } = (leftover ? await tree.read(path, reader) : checklist.parts.get(path)) ?? {};
  if (finding && 'salvaged' in finding) {
    checklist.parts.delete(path);
    return [{ ...found, ...asSalvage(finding) }];
  }
  return leftover && finding && !('isForeign' in finding)
    ? [{ ...found, leftover, ...judgeLeftover(doubtPreallocated(finding, leftover), leftover) }]
    : [];
}

/** A file that was sized before it was filled has its full length from the start. */
export function doubtPreallocated(finding: Finding, leftover: Leftover | undefined): Finding {
  if (!leftover?.preallocated || finding.verdict !== 'whole' || finding.checksums) return finding;
  const reason = 'It has its full length, but the transfer may have left holes, and it has no checksum to show them.';
  return torn(reason, finding.format, finding.facts);
}

function judgeLeftover(finding: Finding, { kind, of, isSalvage }: Leftover): Omit<AuxiliaryFile, 'kind' | 'name'> {
  if (finding.verdict === 'unreadable') return verdictOf(finding, kind, '');
  const noun = kind === 'temp' ? 'temp file' : 'backup';
  const orphan = { role: kind, status: 'orphaned' } as const;
  if (finding.verdict === 'whole') {
    const caution = 'It is whole, so only you can say that it is not needed.';
    const reason = isSalvage ? salvagedFrom(of) : wholeLeftover(noun, of);
    return { ...orphan, reason, whole: finding, remedy: { does: 'delete', caution } };
  }
  const caution = kind === 'backup' ? 'Part of it may be recoverable.' : undefined;
  const remedy = { does: 'delete', caution, needsResumePoint: true } as const;
  return { ...orphan, reason: `${brokenLeftover(noun, of, true)} ${finding.reason}`, cause: finding.cause, remedy };
}

/** Whole temp files of bad parts. Never a backup: that is of another step than the rest. */
function findRenames({ parts, tree }: Checklist, others: AuxiliaryFile[]): Rename[] {
  const temps = others.filter(({ leftover, whole }) => leftover?.kind === 'temp' && whole);
  const byTarget = groupBy(temps, ({ name, leftover }) => childPath(parentPath(name), leftover?.of ?? ''));
  return [...byTarget].flatMap(([to, candidates]) => {
    const verdict = parts.get(to)?.finding.verdict;
    const newest = greatest(candidates, (a, b) => (a.stamp?.modified ?? 0) - (b.stamp?.modified ?? 0));
    if (!newest?.stamp || (verdict !== 'torn' && verdict !== 'corrupt')) return [];
    return [{ from: newest.name, to, stamp: newest.stamp, displaces: tree.entries.get(to)?.stamp }];
  });
}
