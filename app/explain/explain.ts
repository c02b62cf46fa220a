import type { LoaderMessage } from '../layout/framework';
import { FALL_BACK } from '../layout/messages';
import type { FrameworkRegistry } from '../layout/registry';
import { findEnding } from '../logs/endings';
import { readLines } from '../logs/lines';
import type { Explanation } from '../model/results/inspection';
import type { Report, RunEvent } from '../model/report';
import { describeEnding } from '../text/ending';
import { countOf, excerpt, sentences } from '../text/wording';
import { findLastError } from './last-error';
import { findMentions } from './named-paths';
import type { SideFiles } from './side-files';
import { findStalePointers } from './stale-pointers';
import { SuspectFinder, type Found } from './suspects';

const FRESH =
  'It was written so lately that a job may still be at it, so no fix is offered until it has been quiet, or you say that the job is dead.';
const NO_CHECKPOINT =
  'It is no checkpoint that this tool lists, so no fix is offered. Make it again, or take it from a copy.';

type Words = Pick<Explanation, 'damage' | 'meaning' | 'remedy'>;

const describeCleared = ({ cleared }: Found): string | undefined =>
  cleared && `The log names ${cleared.path}, which shows no damage now. ${cleared.reason}`;

function ofUnknownError(found: Found, hasError: boolean): Words {
  const damage = found.suspects.length > 0;
  return {
    damage,
    meaning: hasError
      ? "The log's last error is no loader error that this tool knows."
      : 'The log holds no loader error that this tool knows.',
    remedy: damage
      ? sentences('But it names something that has a problem.', found.isFresh && FRESH)
      : 'Nor does it name anything here that has a problem.',
  };
}

function ofEvents(events: RunEvent[]): Words {
  const remedy = events.every(({ kind }) => kind === 'finished')
    ? 'To train on, raise the planned number of steps or epochs.'
    : 'The fixes that are offered for the run are the ways out.';
  return {
    damage: false,
    meaning: sentences('The log holds no error.', ...events.map(({ summary }) => summary)),
    remedy,
  };
}

function ofHarmlessMessage({ meaning, remedy = '' }: LoaderMessage, found: Found): Words {
  if (found.suspects.length === 0) return { damage: false, meaning, remedy };
  return {
    damage: true,
    meaning: 'This message is not usually about damage, but the file that the log names is damaged.',
    remedy: found.isFresh ? FRESH : FALL_BACK,
  };
}

function ofDamage({ meaning, remedy = FALL_BACK }: LoaderMessage, found: Found, { items, check }: Report): Words {
  const [first] = found.suspects;
  const usually = `What this message usually means: ${meaning}`;
  if (first) {
    const isListed = items.some(({ path }) => path === first.path);
    return {
      damage: true,
      meaning: found.cleared ? usually : meaning,
      remedy: sentences(describeCleared(found), found.isFresh ? FRESH : isListed ? remedy : NO_CHECKPOINT),
    };
  }
  const unread = found.inReach.filter(({ status, partOf }) => status === 'unreadable' && !partOf).length;
  return {
    damage: true,
    meaning: usually,
    remedy: sentences(
      describeCleared(found) ?? 'But no such damage shows in what the log could mean here.',
      unread > 0 && `${countOf(unread, 'item')} could not be checked.`,
      `The log may be older than the files, or the job may load from elsewhere${check === 'deep' ? '' : ', or a deep check may show it'}.`,
    ),
  };
}

/** Says what a job's last error means and which files give it. It goes by the log first, and then by the files. */
export async function explainLog(
  log: string,
  report: Report,
  { messages }: FrameworkRegistry,
  sideFiles?: SideFiles,
): Promise<Explanation> {
  const lines = readLines(log);
  const error = findLastError(lines, messages);
  const { message, line } = error;
  const search = { report, message, line: line?.text ?? '', mentions: findMentions(error, report), sideFiles };
  const found = await new SuspectFinder(search).find();
  // A job that starts over, diverges or has nothing left to do says nothing of it.
  const isSilent = !message && line === undefined && found.suspects.length === 0 && report.runs.length === 1;
  const events = (isSilent && report.runs[0]?.events) || [];
  const stale = sideFiles && (await findStalePointers(error, report, sideFiles));
  const words =
    events.length > 0
      ? ofEvents(events)
      : !message
        ? ofUnknownError(found, line !== undefined)
        : message.fits
          ? ofDamage(message, found, report)
          : ofHarmlessMessage(message, found);
  const ending = findEnding(lines);
  const cause = ending?.cause === 'finished' || ending?.cause === 'error' ? undefined : ending?.cause;
  return {
    message: message && line && excerpt(line.text.trim(), 400),
    ...words,
    suspects: found.suspects,
    ...stale,
    events,
    ended: ending && cause && { cause, line: ending.line, summary: describeEnding(cause, ending.line) },
  };
}
