import { z } from 'zod';
import { parseAge } from '../age';
import type { Checked, Claim, JobExit, Launch, Prepared, ProcessMark } from '../launch';
import { METRIC_MODES } from '../metrics';
import type { Opening, SessionOptions } from '../protocol/opening';
import type { ReportStyle } from '../protocol/screen';
import { FIX_KINDS, WATCH_MODES } from '../report';
import type { FixSelection } from '../results/changes';
import type { DeepCheckPart, PartVerdicts } from '../results/checks';
import { filled, fromOneUp, id, numberBetween, path, toggle, trusted, untoggle, valued } from './fields';
import { WINDOW_FLAGS } from './read-flags';
import * as results from './result-schemas';

/**
 * Every use case, described once. The command line's flags, help and completion, the page's requests, the engine's
 * interface and the check of what another machine answers all derive from this table.
 */

export interface UseCase {
  /** What the engine is given. A change is asked for by an id from the report, never by a path. */
  args: z.ZodType;
  result: z.ZodType;
  /** The window may ask for it. Nothing that writes where its caller says is such. */
  page?: true;
  /** It waits its turn in the engine, and may read much. */
  isLong?: true;
  /** It writes to the storage, and so waits its turn too. */
  changes?: true;
}

export interface CommandLine {
  /** By default, the entry's key. */
  name?: string;
  summary: string;
  statuses?: string;
  /** The status when it could not run, where 2 could be mistaken for another program's. */
  failureStatus?: number;
  /** Each is spelled as the help shows it, and carries its meaning. By default, one folder. */
  operands?: Record<string, z.ZodType>;
  /** Beside those of `args` that have help. */
  flags?: z.ZodRawShape;
  /** It takes none of the flags for reading storage. */
  readsNothing?: true;
}

const MOST_PARTS = 10_000;
export const SHELLS = ['bash', 'zsh', 'fish'] as const;

const args = z.strictObject;
const none = args({}).optional();
const { nothing, text } = results;

/** The user vouches for a mount that cannot prove a change safe. */
const trustMount = z.boolean().optional();
const forGood = z.boolean().optional();
const [item, run] = [path, path];

const json = (what: string): z.ZodOptional<z.ZodBoolean> => toggle(`print ${what} as JSON`);
const deep = toggle('read every byte first');
const noTrash = untoggle('delete for good, for a disk too full for the trash');
const why = toggle("also give each verdict's grounds, and what is wrong with each file");
const listAll = toggle('the same, and list healthy items too');
const partsFolder = valued(
  'folder',
  filled.optional(),
  'a new folder that every node sees, outside PATH; by default, under the current folder',
);
const ofParts = { '<parts>': filled.describe('the folder of parts') };

const judgedBy = {
  metric: valued('name', filled.max(200).optional(), 'judge the best by this metric, such as val_acc'),
  mode: valued('mode', z.enum(METRIC_MODES).optional(), 'whether a low or a high metric is good'),
};
const rules = {
  keepLast: valued('count', fromOneUp.optional(), 'keep this many of the newest saves of each series'),
  keepEvery: valued('steps', fromOneUp.optional(), 'keep one save for every so many steps'),
  keepBest: valued(
    'count',
    fromOneUp.optional(),
    "keep this many of the best, by the framework's own record or by a validation metric",
  ),
  ...judgedBy,
  keepWithin: valued(
    'age',
    z.number().positive().optional(),
    'keep what was saved within this long of the newest, such as 36h or 2w',
    { parse: parseAge },
  ),
};
/** Without `run`, every run. */
const pruning = { rules: args(rules), run: run.optional() };

const series = valued(
  'name',
  filled.optional(),
  'in a folder with several series of saves, this one: a name or a pattern such as "seed1_*"',
);
const record = path;
const child = trusted<ProcessMark>();

const aSave = filled.describe('a save: a file, an index of shards or a folder');
const listEach = toggle('list each of the numbered tensors and values that are otherwise put on one line');
const exporting = {
  weights: toggle('write a bare state dict of the weights'),
  rename: valued(
    'old=new',
    z.array(filled).optional(),
    "replace this text in the weights' keys; ^old only at their start, so ^=new adds a prefix",
  ),
  drop: valued('glob', z.array(filled).optional(), 'leave out what matches, such as optimizer or "head.*"'),
};

export const COMMANDS = {
  // These need no open folder.
  open: {
    args: trusted<SessionOptions>(),
    result: z.object({ root: text.startsWith('/'), file: text.optional() }),
  },
  readSavedReport: { args: trusted<Opening>(), result: results.report.optional() },
  browse: { args: trusted<Opening>(), result: results.folderChoices },
  /** Ends the session, and says whether a change was under way. */
  settle: { args: none, result: results.flag },

  rescan: { args: none, result: nothing, page: true },
  report: { args: none, result: results.report, page: true },
  cancel: { args: none, result: nothing, page: true },
  /** Unattended, it asks less of the storage, and follows the logs of running jobs too. */
  setWatchMode: {
    args: args({ mode: z.enum(WATCH_MODES), isUnattended: z.boolean().optional() }),
    result: nothing,
  },
  setHidden: { args: args({ hidden: z.boolean() }), result: nothing },
  /** Checks an item that seems to be on tape, though that recalls it. */
  recall: { args: args({ item }), result: nothing, page: true },

  printedReport: {
    args: trusted<ReportStyle>(),
    result: z.object({ hasProblems: results.flag }),
    cli: {
      name: 'scan',
      summary: 'check and report; writes nothing',
      statuses: '0 no problem; 1 problems',
      flags: {
        deep: toggle('read every byte and verify every checksum'),
        values: toggle('the same, and look for NaN in floating-point tensors'),
        json: json('the report'),
        why,
        all: listAll,
        slurm: valued(
          'tasks',
          numberBetween(1, MOST_PARTS, true).optional(),
          'share the deep check out over a Slurm job array',
        ),
        sbatch: valued('option', z.array(path).optional(), 'pass this to sbatch, as in --sbatch=--time=4:00:00'),
        parts: partsFolder,
      },
    },
  },
  /** The next piece of that report's text, or null after the last. */
  printedPiece: { args: none, result: results.printed.nullable() },

  /** Reads how the jobs of these runs ended, or of all. */
  readLogs: {
    args: args({ runs: z.array(run).optional() }),
    result: nothing,
    page: true,
    cli: {
      name: 'runs',
      summary: 'print a row for each run: its state, step, last save, size, and how its job ended',
      statuses: '0 no problem; 1 problems',
      operands: { '<paths...>': z.array(filled).describe('checkpoint folders, or folders of runs') },
      flags: { json: json('the rows') },
    },
  },

  /** The items at these paths, or all. */
  deepCheck: {
    args: args({ items: z.array(item).optional(), values: z.boolean().optional() }),
    result: results.checkSummary,
    page: true,
    isLong: true,
  },
  verifyResumePoint: { args: args({ run }), result: results.checkSummary, page: true, isLong: true },
  findLastFinite: { args: args({ run }), result: text, page: true, isLong: true },
  /** Samples the weights of a run's saves, for its timeline. */
  weighSaves: { args: args({ run }), result: results.weightSizes, page: true },
  /** With `verify`, every byte of the item is read. */
  inspect: { args: args({ item, verify: z.boolean().optional() }), result: results.inspection, page: true },

  plan: { args: trusted<FixSelection>(), result: z.array(results.fix) },
  script: { args: trusted<FixSelection>(), result: results.printed },
  /** The fix that rolls a run back to this save. To apply it, give `applyFixes` its id, and the save as `backTo`. */
  planRollBack: { args: args({ item }), result: results.fix, page: true },
  applyFixes: {
    args: args({
      ids: z.array(id).min(1),
      backTo: item.optional(),
      ifRecommended: z.boolean().optional(),
      forGood,
      trustMount,
    }),
    result: results.fixed,
    page: true,
    changes: true,
  },
  fix: {
    args: args({ selection: trusted<FixSelection>(), forGood, trustMount }),
    result: results.fixed,
    changes: true,
    cli: {
      summary: 'list the recommended fixes; apply them with --yes',
      statuses: '0 done; 1 a fix was refused or failed',
      flags: {
        deep,
        values: toggle('the same, and look for NaN in every tensor'),
        yes: toggle('apply the fixes'),
        trash: noTrash,
        run: valued('folder', z.array(path).optional(), 'only in this run'),
        only: valued(
          'kinds',
          z.array(z.enum(FIX_KINDS, `The kinds are ${FIX_KINDS.join(', ')}.`)).optional(),
          `only these kinds: ${FIX_KINDS.join(', ')}`,
          { parse: (kinds) => kinds.split(',') },
        ),
        id: valued('id', z.array(path).optional(), 'this fix, even if it is only offered', {
          conflicts: ['run', 'only'],
        }),
        backTo: valued('save', filled.optional(), 'roll its run back to this save, by its path inside PATH', {
          conflicts: ['run', 'only', 'id'],
        }),
        shell: toggle('print the fixes as shell commands', { conflicts: ['yes', 'json', 'trash'] }),
        json: json('the fixes, or their outcomes,'),
      },
    },
  },
  /** Writes a line that the run's evidence has offered to its `ckpt-triage.toml`. */
  declare: {
    args: args({ run, line: z.string().max(10_000), trustMount }),
    result: results.fixed,
    page: true,
    changes: true,
  },
  declareDead: { args: args({ run }), result: nothing, page: true },

  /** One change of the history, or every change of a batch; by default, the last batch. Only in `runs`, if given. */
  undo: {
    args: args({ change: id.optional(), batch: id.optional(), runs: z.array(run).optional(), trustMount }),
    result: results.undone,
    page: true,
    changes: true,
    cli: {
      summary: 'take back the last fix',
      statuses: '0 done; 1 refused',
      flags: {
        id: valued(
          'id',
          path.optional(),
          'only this change, as "history" lists it; or put back this item, as "purge" lists it',
        ),
      },
    },
  },
  history: {
    args: args({ run: run.optional() }).optional(),
    result: results.history,
    page: true,
    cli: {
      summary: 'list the changes that were made, and the jobs that "run" started',
      statuses: '0 done',
      flags: { json: json('them') },
    },
  },
  listLaunches: { args: none, result: results.launches, page: true },
  listTrash: { args: none, result: results.trash },
  putBack: { args: args({ id, trustMount }), result: text, page: true, changes: true },
  /** The ids are those that the user was shown. Whatever has come into the trash since is kept. */
  emptyTrash: {
    args: args({ ids: z.array(id), only: z.array(id).optional(), trustMount }),
    result: results.trash,
    page: true,
    changes: true,
  },
  purge: {
    args: args({ ids: z.array(id).optional(), only: z.array(id).optional(), trustMount }),
    result: results.purged,
    changes: true,
    cli: {
      summary: 'list the trash; empty it for good with --yes',
      statuses: '0 done; 1 refused',
      flags: {
        yes: toggle('empty it'),
        id: valued('id', z.array(path).optional(), "only this item, even if it holds a run's newest weights"),
      },
    },
  },

  space: { args: none, result: results.spaceUse, page: true },
  previewPrune: { args: args(pruning), result: results.prunings, page: true },
  /** The ids are those of the saves that the user was shown as going. No other save goes. */
  prune: {
    args: args({ ...pruning, ids: z.array(id).optional(), forGood, trustMount }),
    result: results.pruned,
    page: true,
    changes: true,
    cli: {
      summary: 'list the saves that no rule keeps; move them to the trash with --yes',
      statuses: '0 done; 1 refused',
      flags: {
        ...rules,
        yes: toggle('deep-check the saves that stay, and move the others'),
        trash: noTrash,
        json: json("each save's fate"),
      },
    },
  },
  seal: {
    args: args({
      acceptChanges: toggle('take the new sums of files that have changed'),
      dropAbsent: toggle('drop the sums of files that have gone'),
      trustMount,
    }),
    result: results.sealed,
    page: true,
    changes: true,
    cli: {
      summary: 'deep-check the saves, and add those that pass to a SHA256SUMS',
      statuses: '0 done; 1 refused, or a sealed file has changed',
      flags: { json: json('the outcome') },
    },
  },
  verifySums: {
    args: none,
    result: results.verification,
    page: true,
    isLong: true,
    cli: {
      name: 'verify',
      summary: 'hold every file against the SHA256SUMS that names it; it cannot run without one',
      statuses: '0 all match; 1 one differs, is absent or cannot be read',
      flags: { json: json('the outcome') },
    },
  },

  latest: {
    args: args({
      deep: toggle('read every byte of it first'),
      best: toggle("the best save in place of the newest, by the framework's own record or by a validation metric"),
      ...judgedBy,
      series,
    }),
    result: results.latest,
    cli: {
      summary: 'print the newest checkpoint that a job can load',
      statuses: '0 found; 3 checkpoints, but none loadable, or the training has diverged; 4 none at all',
      flags: { json: json('the answer, and what it rests on,') },
    },
  },
  explain: {
    /** `run` is the one that is open, which comes first where the log names none. */
    args: args({ log: z.string(), run: run.optional() }),
    result: results.explanation,
    page: true,
    cli: {
      summary: 'read a traceback or a log on standard input, and say why the load failed',
      statuses: '0 explained; 1 nothing in it was recognised',
      flags: { deep, json: json('the explanation') },
    },
  },

  show: {
    args: none,
    result: results.shown,
    cli: {
      summary: "print a row for each save of a run, or one save's parts, values and tensors",
      statuses: '0 done',
      operands: { '<path>': filled.describe('a run, or a save: a file, an index of shards or a folder') },
      flags: { all: listEach, json: json('it all') },
    },
  },
  compare: { args: args({ a: item, b: item }), result: results.comparison, page: true },
  /** Holds the opened save against any other on its machine. */
  diff: {
    args: args({ other: path }),
    result: results.comparison,
    cli: {
      summary: 'print how two saves differ: in their tensors, their values and their weights',
      statuses: '0 the same; 1 they differ',
      operands: { '<a>': aSave, '<b>': filled.describe('another, on the same machine') },
      flags: { all: listEach, json: json('it all') },
    },
  },
  /** `name` is that of a new file among the run's exports. */
  exportBeside: {
    args: args({ item, name: filled.max(255).regex(/^[^/\\]+$/), ...exporting, trustMount }),
    result: results.exported,
    page: true,
    changes: true,
  },
  exportTo: {
    args: args({ out: valued('new', filled, 'the file to write: .safetensors, or .pt and its like'), ...exporting }),
    result: results.exported,
    changes: true,
    cli: {
      name: 'export',
      summary: "copy a save's tensors, bit for bit, to a new file: all or the weights, renamed or in another format",
      statuses: '0 written; 1 refused',
      operands: { '<save>': aSave },
      flags: { json: json('the outcome') },
    },
  },

  assessSalvage: { args: args({ item }), result: results.salvaged, page: true, isLong: true },
  /** Writes the new file beside the damaged one. */
  salvage: { args: args({ item, trustMount }), result: results.salvaged, page: true, changes: true },
  salvageTo: {
    args: args({ item, out: path }),
    result: results.salvaged,
    changes: true,
    cli: {
      name: 'salvage',
      summary: 'write what is whole in a torn file to a new, loadable one',
      statuses: '0 written; 1 nothing to salvage',
      operands: { '<file>': filled.describe('a torch.save or safetensors file') },
      flags: {
        out: valued('new', filled.optional(), 'the file to write; without it, only says what can be had'),
        json: json('the outcome'),
      },
    },
  },

  // A deep check is shared out only on the host itself, so no answer from another is accepted.
  divide: {
    args: args({ count: fromOneUp }),
    result: results.typed<DeepCheckPart[]>(z.never()),
    cli: {
      name: 'split',
      summary: 'share a deep check out into parts, for any scheduler',
      statuses: '0 done',
      flags: {
        into: valued('count', numberBetween(1, MOST_PARTS, true), 'how many parts'),
        values: toggle('look for NaN too'),
        parts: partsFolder,
      },
    },
  },
  checkPart: {
    args: args({ part: trusted<DeepCheckPart>(), values: z.boolean() }),
    result: results.typed<PartVerdicts>(z.never()),
    cli: {
      name: 'part',
      summary: 'run one part that "split" has made',
      statuses: '0 done',
      operands: { ...ofParts, '<index>': numberBetween(0, MOST_PARTS, true).describe("the part's number, from 0") },
      readsNothing: true,
    },
  },
  mergeParts: {
    args: args({ parts: trusted<DeepCheckPart[]>(), results: trusted<(PartVerdicts | null)[]>() }),
    result: results.typed<void>(z.never()),
    cli: {
      name: 'merge',
      summary: "report on a folder from its parts' results",
      statuses: '0 no problem; 1 problems',
      operands: ofParts,
      flags: { json: json('the report'), why, all: listAll },
      readsNothing: true,
    },
  },

  // A job runs on the machine of its `run`, so no answer from another is accepted.
  claimFolder: {
    args: trusted<Pick<Launch, 'by' | 'allowsFreshStart'>>(),
    result: results.typed<Claim>(z.never()),
    changes: true,
  },
  prepareLaunch: {
    args: args({ record, series, isTold: z.boolean(), keepsCopy: z.boolean() }),
    result: results.typed<Prepared>(z.never()),
    changes: true,
    cli: {
      name: 'run',
      summary: 'mend a folder, start a job from its newest save, and stop the job if it starts over',
      statuses: "the command's own; 125 the job was not started, or was stopped",
      failureStatus: 125,
      operands: {
        '<dir>': filled.describe('the folder that the job saves into'),
        '<command...>': z.array(path).describe('the job, after --'),
      },
      flags: {
        with: valued('args', filled.optional(), 'add these if there is a save to resume from; {} stands for its path'),
        allowFreshStart: toggle('do not stop a job that starts over'),
        copy: untoggle('keep no copy of the save that the job is given'),
      },
    },
  },
  checkLaunch: { args: args({ record, child }), result: results.typed<Checked>(z.never()), changes: true },
  endLaunch: {
    args: args({
      record,
      child: child.optional(),
      exit: trusted<JobExit>().optional(),
      wasUnwatched: z.boolean().optional(),
    }),
    result: results.typed<Pick<Checked, 'notes' | 'mustStop'>>(z.never()),
    changes: true,
  },

  // The engine has no part of its own in these.
  watch: {
    cli: {
      summary: 'print a line when a run takes a turn for the worse, and when it is well again',
      statuses: 'with --once, 0 nothing to tell; 1 something',
      operands: { '<paths...>': z.array(filled).describe('checkpoint folders, or folders of runs') },
      flags: {
        once: toggle('tell what has changed since the last time, and end; for cron'),
        json: json('each line'),
        exec: valued('command', filled.optional(), 'run this for each line, with the event as JSON on standard input'),
      },
    },
  },
  serve: {
    cli: {
      summary: 'serve the same app on 127.0.0.1, for a browser or an SSH tunnel',
      operands: { '[path]': filled.describe('the folder to open; nothing outside it can then be reached') },
      flags: {
        port: valued('number', numberBetween(0, 65_535, true).optional(), 'the port; by default, any free one'),
        ...WINDOW_FLAGS,
      },
    },
  },
  completion: {
    cli: {
      summary: "print a script that completes this command's words and flags",
      operands: { '<shell>': z.enum(SHELLS) },
      readsNothing: true,
    },
  },
} as const satisfies Record<string, (UseCase & { cli?: CommandLine }) | { cli: CommandLine }>;

type Table = typeof COMMANDS;
export type KeysWith<Fields> = { [Key in keyof Table]: Table[Key] extends Fields ? Key : never }[keyof Table];

export type EngineMethod = KeysWith<UseCase>;
/** What the page may ask of the open folder. */
export type FolderMethod = KeysWith<{ page: true }>;
export type ArgumentsOf<M extends EngineMethod> = z.infer<Table[M]['args']>;
export type ResultOf<M extends EngineMethod> = z.infer<Table[M]['result']>;

export const useCaseOf = (method: EngineMethod): UseCase => COMMANDS[method];

export const isFolderMethod = (name: string): name is FolderMethod =>
  Object.hasOwn(COMMANDS, name) && 'page' in COMMANDS[name as keyof Table];
