import { Failure } from '../model/failure';
import type { Salvaged } from '../model/inspection';
import type {
  Arguments,
  CheckedChange,
  FixResult,
  FolderChoices,
  FolderMethod,
  Handlers,
  PurgeResult,
  TrashItem,
  Update,
  WatchMode,
} from '../model/protocol/api';
import type { Fix, Report } from '../model/report';
import type { Verification } from '../model/sums';
import type { DeepCheckPart, PartVerdicts } from '../scan/deep/deep-check-parts';
import { printedReport, type PrintedReport, type ReportStyle } from '../text/reports/terminal-report';
import type { LatestAnswer } from '../triage/latest';
import { browse, type Opening } from './browse';
import type { LatestRequest } from './latest';
import { Session, type EngineParts, type SessionOptions } from './session';
import type { FixSelection } from './verify-fixes';

/** Everything that a host may ask of the engine. The page's requests are a part of it. */
export interface EngineApi extends Handlers<FolderMethod> {
  // These need no open folder.
  open(options: SessionOptions): Promise<{ root: string; file?: string }>;
  readSavedReport(opening: Opening): Promise<Report | undefined>;
  browse(opening: Opening): Promise<FolderChoices>;
  settle(): Promise<boolean>;

  // Requests of the page that take no arguments.
  rescan(): Promise<void>;
  report(): Promise<Report>;
  cancel(): void;
  history(): Promise<CheckedChange[]>;
  verifySums(): Promise<Verification>;

  // For the window's host.
  setWatchMode(args: { mode: WatchMode }): Promise<void>;
  setHidden(args: { hidden: boolean }): void;

  // For the command line.
  printedReport(style: ReportStyle): Promise<Pick<PrintedReport, 'hasProblems'>>;
  /** The next piece of that report's text, or null after the last. */
  printedPiece(): string | null;
  latest(args: LatestRequest): Promise<LatestAnswer>;
  plan(selection: FixSelection): Fix[];
  script(selection: FixSelection): Promise<string>;
  fix(args: { selection: FixSelection; forGood: boolean }): Promise<FixResult>;
  listTrash(): Promise<TrashItem[]>;
  purge(args: Partial<Arguments<'emptyTrash'>>): Promise<PurgeResult>;
  salvageTo(args: { item: string; out: string }): Promise<Salvaged>;
  divide(args: { count: number }): DeepCheckPart[];
  checkPart(args: { part: DeepCheckPart; values: boolean }): Promise<PartVerdicts>;
  mergeParts(args: { parts: DeepCheckPart[]; results: (PartVerdicts | null)[] }): Promise<void>;
}

/** An engine that opens one folder, and sends its changes through `send`. */
export function createEngine(parts: EngineParts, send: (update: Update) => void): EngineApi {
  let printed: PrintedReport | undefined;
  let opened: Session | undefined;
  const session = (): Session => {
    if (!opened) throw new Failure('No folder is open.');
    return opened;
  };
  return {
    async open(options) {
      opened = await Session.open(options, parts, send);
      return opened.describe();
    },
    // Loaded late, since its validator would slow every command's start.
    readSavedReport: async (opening) => (await import('./saved-report')).readSavedReport(opening),
    browse: (opening) => browse(opening, parts.frameworks),
    settle: async () => (await opened?.settle()) ?? false,

    rescan: () => session().rescan(),
    report: () => session().report(),
    async printedReport(style) {
      await session().readNeededLogs();
      printed = printedReport(await session().report(), style);
      return { hasProblems: printed.hasProblems };
    },
    printedPiece: () => printed?.pieces.next().value ?? null,
    latest: (args) => session().latest(args),
    weighSaves: (args) => session().weighSaves(args),
    explain: (args) => session().explain(args),
    readLogs: (args) => session().readLogs(args),
    inspect: (args) => session().inspect(args),
    recall: (args) => session().recall(args),
    cancel: () => session().cancel(),

    deepCheck: (args) => session().deepCheck(args),
    verifyResumePoint: (args) => session().verifyResumePoint(args),
    findLastFinite: (args) => session().findLastFinite(args),
    divide: (args) => session().divide(args),
    checkPart: (args) => session().checkPart(args),
    mergeParts: (args) => session().mergeParts(args),

    setWatchMode: (args) => session().setWatchMode(args),
    setHidden: (args) => session().setHidden(args),
    declare: (args) => session().declare(args),
    declareDead: (args) => session().declareDead(args),

    plan: (selection) => session().plan(selection),
    planRollBack: (args) => session().planRollBack(args),
    script: (selection) => session().script(selection),
    fix: (args) => session().fix(args),
    applyFixes: (args) => session().applyFixes(args),
    undo: (args) => session().undo(args),
    history: () => session().history(),
    listTrash: () => session().listTrash(),
    putBack: (args) => session().putBack(args),
    purge: (args) => session().purge(args),
    emptyTrash: (args) => session().emptyTrash(args),

    space: () => session().housekeeping.space(),
    previewPrune: (args) => session().housekeeping.previewPrune(args),
    prune: (args) => session().housekeeping.prune(args),
    seal: (args) => session().housekeeping.seal(args),
    verifySums: () => session().housekeeping.verifySums(),

    assessSalvage: (args) => session().assessSalvage(args),
    salvage: (args) => session().salvage(args),
    salvageTo: (args) => session().salvageTo(args),
  };
}
