import { greatest, groupBy } from '../collections';
import { torn, type Finding } from '../formats/finding';
import { checkpointReader, type Reader } from '../formats/reader';
import { ownStamp, stampOfFiles } from '../storage/stamp';
import { baseName, childPath, parentPath } from '../text/paths';
import { countOf, sentences } from '../text/wording';
import { asSalvage, verdictOf, type Checkpoint, type Loose, type Rename } from './artifact';
import { Assembly, type Part } from './assembly';
import { judgeAssembly } from './folder-verdict';
import { leftoverOf, looseReader, namesLooseFile } from './index';
import type { FolderLayout, Leftover } from './layout';
import { claimOf, isHeldOpen, mayBeCheckpoint } from './names';
import { withRenames, type Tree } from './tree';

export interface FoundFolder {
  name: string;
  leftover: Leftover | undefined;
  layout: FolderLayout;
  tree: Tree;
  /** When an entry was last added to it or removed. */
  listed: number;
}

/** Judges a folder as its own loader would, and sees whether finishing its commit would mend it. */
export async function inspectFolderCheckpoint(found: FoundFolder): Promise<Checkpoint> {
  const { checkpoint, renames } = await assemble(found);
  if (checkpoint.finding.verdict === 'whole' || renames.length === 0 || !checkpoint.folder) return checkpoint;
  const { checkpoint: result } = await assemble({ ...found, tree: withRenames(found.tree, renames) });
  if (result.finding.verdict !== 'whole' || result.finding.zeroed) return checkpoint;
  return { ...checkpoint, folder: { ...checkpoint.folder, commit: { renames, result } } };
}

async function assemble(found: FoundFolder): Promise<{ checkpoint: Checkpoint; renames: Rename[] }> {
  const { name, leftover, layout, tree, listed } = found;
  const assembly = new Assembly(tree, leftover?.of ?? name, leftover);
  await layout.inspect(assembly);
  const rest = [...tree.entries].flatMap(([path, { content }]) =>
    content.kind === 'folder' || assembly.parts.has(path) || !mayBeCheckpoint(baseName(path)) ? [] : [path],
  );
  const others = (await Promise.all(rest.map((path) => inspectOther(assembly, path)))).flat();

  const entries = [...tree.entries.values()];
  const content = stampOfFiles(entries.map((entry) => entry.content));
  const { marker, writer, warnings, uploadsRun } = assembly;
  const finding = judgeAssembly(assembly);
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
      writer,
      warnings,
      uploadsRun,
      parts: [...[...assembly.parts.values()].map((part) => toLoose(part, tree)), ...others],
      marker: marker && {
        ...marker,
        kind: 'loose',
        role: 'marker',
        status: 'orphaned',
        reason: `Marks ${name} as unfinished. The writer removes it when the save is done.`,
      },
      pinned: [...tree.entries.keys()].some((path) => isHeldOpen(baseName(path))),
    },
  };
  return { checkpoint, renames: findRenames(assembly, others) };
}

function toLoose({ path, finding, absent }: Part, tree: Tree): Loose {
  const tensors = finding.verdict === 'whole' ? finding.contents.tensors : undefined;
  const verified = finding.verdict === 'whole' && finding.depth === 'deep' && finding.checksums;
  const whole = `${verified ? 'Every checksum matches' : 'Whole'}${tensors ? `: ${countOf(tensors, 'tensor')}` : ''}.`;
  const verdict = verdictOf(finding, 'part', sentences(whole, finding.verdict === 'whole' && finding.note));
  const onLoad = 'onLoad' in finding ? finding.onLoad : undefined;
  if (onLoad?.outcome === 'crashes') verdict.loaderError = onLoad.error;
  return { kind: 'loose', name: path, ...tree.entries.get(path), ...verdict, ...(absent && { status: 'missing' }) };
}

/** A file that the loader does not ask for. It never decides the folder's verdict. */
async function inspectOther(assembly: Assembly, path: string): Promise<Loose[]> {
  const { tree } = assembly;
  const found = { kind: 'loose', name: path, ...tree.entries.get(path) } as const;
  if (namesLooseFile(`${tree.location}/${path}`)) {
    const { finding, data } = await tree.read(path, looseReader(`${tree.location}/${path}`));
    const verdict = finding?.verdict === 'unreadable' ? verdictOf(finding, 'temp', '') : data;
    return verdict ? [{ ...found, ...verdict }] : [];
  }

  const leftover = leftoverOf(baseName(path));
  const loaded = leftover ? childPath(parentPath(path), leftover.of) : path;
  const claim = claimOf(baseName(loaded));
  const reader: Reader<unknown> | undefined =
    assembly.parts.get(loaded)?.reader ?? (claim === 'none' ? undefined : checkpointReader(claim));
  if (!reader) return [];
  if (!leftover) return assembly.check(path, reader, false).then(() => []);
  const { finding } = await tree.read(path, reader);
  if (finding && 'salvaged' in finding) return [{ ...found, ...asSalvage(finding) }];
  return finding ? [{ ...found, leftover, ...judgeLeftover(doubtPreallocated(finding, leftover), leftover) }] : [];
}

/** A file that was sized before it was filled has its full length from the start. */
export function doubtPreallocated(finding: Finding, leftover: Leftover | undefined): Finding {
  if (!leftover?.preallocated || finding.verdict !== 'whole' || finding.checksums) return finding;
  const reason = 'It has its full length, but the transfer may have left holes, and it has no checksum to show them.';
  return torn(reason, finding.format, finding.contents);
}

function judgeLeftover(finding: Finding, { kind, of }: Leftover): Omit<Loose, 'kind' | 'name'> {
  if (finding.verdict === 'unreadable') return verdictOf(finding, kind, '');
  const noun = `${kind === 'temp' ? 'temp file' : 'backup'} of ${of}`;
  const orphan = { role: kind, status: 'orphaned' } as const;
  if (finding.verdict === 'whole') {
    const caution = 'It is whole, so only you can say that it is not needed.';
    return { ...orphan, reason: `Whole ${noun}.`, whole: finding, remedy: { does: 'delete', caution } };
  }
  const caution = kind === 'backup' ? 'Part of it may be recoverable.' : undefined;
  const remedy = { does: 'delete', caution, needsResumePoint: true } as const;
  return { ...orphan, reason: `Partial ${noun}. ${finding.reason}`, remedy };
}

/** Whole temp files of bad parts. Never a backup: that is of another step than the rest. */
function findRenames({ parts, tree }: Assembly, others: Loose[]): Rename[] {
  const temps = others.filter(({ leftover, whole }) => leftover?.kind === 'temp' && whole);
  const byTarget = groupBy(temps, ({ name, leftover }) => childPath(parentPath(name), leftover?.of ?? ''));
  return [...byTarget].flatMap(([to, candidates]) => {
    const verdict = parts.get(to)?.finding.verdict;
    const newest = greatest(candidates, (a, b) => (a.stamp?.modified ?? 0) - (b.stamp?.modified ?? 0));
    if (!newest?.stamp || (verdict !== 'torn' && verdict !== 'corrupt')) return [];
    return [{ from: newest.name, to, stamp: newest.stamp, displaces: tree.entries.get(to)?.stamp }];
  });
}
