import type { FormatRegistry } from '../formats/registry';
import type { Pointer } from '../model/artifact';
import { isBad, type Status } from '../model/report';
import type { JudgeContext } from '../series/context';
import { isRecent, mainsOf, type Entry } from '../series/entries';
import { compareEntries } from '../series/order';
import type { Version } from '../series/resume';
import { excerpt, formatBytes, sentences } from '../text/wording';

export interface JudgedPointer {
  pointer: Pointer;
  status: Status;
  reason: string;
  /** The checkpoint that it names, if that is in this folder. */
  target?: Entry;
  /** Whether it names a good checkpoint in a way that a job can read. */
  works: boolean;
  behind: boolean;
}

type PointerVerdict = Pick<JudgedPointer, 'status' | 'reason' | 'target'>;

export function judgePointer(
  pointer: Pointer,
  entries: Map<string, Entry>,
  resume: Version | undefined,
  { clock, frameworks }: JudgeContext,
): JudgedPointer {
  const { status, reason, target } = judgeText(pointer, entries, frameworks.formats);
  const [works, recent] = [status === 'healthy', isRecent(pointer.stamp?.modified, clock)];
  const judged = { pointer, target, works, behind: false };
  if (pointer.leftover && status !== 'unreadable') {
    const origin = `${pointer.leftover.kind === 'temp' ? 'Temp file' : 'Backup'} of ${pointer.leftover.of}.`;
    return { ...judged, status: recent ? 'writing' : 'orphaned', reason: `${origin} ${reason}` };
  }
  const isOlder =
    !!target && !!resume && !resume.entries.includes(target) && compareEntries(target, resume.counter) < 0;
  const behind = works && pointer.followsNewest && isOlder;
  const own = status === 'torn' && recent ? 'writing' : status;
  return { ...judged, behind, status: own, reason: sentences(reason, behind && `${resume.lead.name} is newer.`) };
}

function judgeText(
  { reading, text, stamp }: Pointer,
  entries: Map<string, Entry>,
  formats: FormatRegistry,
): PointerVerdict {
  if (reading.says === 'nothing') return { status: reading.verdict, reason: reading.reason };
  const isLink = stamp?.kind === 'link';
  const names = `${isLink ? 'Links to' : 'Names'} ${excerpt(reading.target, 200)}`;
  if (reading.says === 'elsewhere') {
    if (reading.damage) return { status: 'corrupt', reason: `${names}, which is damaged. ${reading.damage}` };
    return { status: 'healthy', reason: `${names}, which is not one of this folder's checkpoints.` };
  }

  const target = entries.get(reading.target);
  if (!target) {
    if (!isLink && isCutShort(text, reading.target, [...entries.keys()], formats)) {
      return {
        status: 'torn',
        reason: `Cut short after ${formatBytes(Buffer.byteLength(text))}: "${excerpt(text)}" is no whole name.`,
      };
    }
    return { status: 'corrupt', reason: `${names}, which is not there.` };
  }
  if (isBad(target.status)) return { status: 'corrupt', reason: `${names}, which is ${target.status}.`, target };
  const partners = target.save && !target.checkpoint?.leftover ? mainsOf(target.save) : [];
  const lost = partners.find(({ status }) => isBad(status));
  if (lost) return { status: 'corrupt', reason: `${names}, whose partner ${lost.name} is ${lost.status}.`, target };
  if (reading.flaw) return { status: 'corrupt', reason: `${names}, but ${reading.flaw}.`, target };
  const aside = { writing: ', which is still being written', unreadable: ', which could not be checked' }[
    target.status as string
  ];
  return { status: 'healthy', reason: `${names}${aside ?? ''}.`, target };
}

/** The start of a name like its neighbours', or of a path, with no line ending to show that the write finished. */
function isCutShort(text: string, last: string, siblings: string[], formats: FormatRegistry): boolean {
  if (/\s$/.test(text)) return false;
  const shape = (name: string): string => name.replace(/\d/g, '0');
  if (siblings.some((name) => name.length > last.length && shape(name).startsWith(shape(last)))) return true;
  return /[\\/]|^\.$/.test(text) && !formats.claimOf(last) && !siblings.some((name) => shape(name) === shape(last));
}
