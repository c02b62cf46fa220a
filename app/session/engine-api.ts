import type { ArgumentsOf, EngineMethod, ResultOf } from '../model/commands/table';
import { Failure } from '../model/failure';
import type { Update } from '../model/protocol/api';
import { browse } from './browse';
import type { EngineParts } from './open-folder';
import { Session } from './session';

/** Everything that a host may ask of the engine. */
type Handlers = { [M in EngineMethod]: (args: ArgumentsOf<M>) => Promise<ResultOf<M>> | ResultOf<M> };

type WithoutFolder = Pick<Handlers, 'open' | 'readSavedReport' | 'browse' | 'settle'>;
type Public<T> = T extends unknown ? Pick<T, keyof T> : never;
type Intersection<T> = (T extends unknown ? (one: T) => void : never) extends (all: infer All) => void ? All : never;

/** The objects whose methods answer for an open folder. This fails to compile while a use case of the table has none. */
function handlersOf(session: Session): Partial<Handlers>[] {
  type All = Intersection<Public<Session | Session['parts'][number]>>;
  const all: All extends Omit<Handlers, keyof WithoutFolder> ? object[] : never = [session, ...session.parts];
  return all;
}

export type CallEngine = (method: EngineMethod, args?: unknown) => Promise<unknown>;

/** An engine that opens one folder, and sends its changes through `send`. The host has checked each call's arguments. */
export function createEngine(parts: EngineParts, send: (update: Update) => void): CallEngine {
  let session: Session | undefined;
  const withoutFolder: WithoutFolder = {
    async open(options) {
      session = await Session.open(options, parts, send);
      return session.describe();
    },
    // Loaded late, since its validator would slow every engine's start.
    readSavedReport: async (opening) => (await import('./saved-report')).readSavedReport(opening),
    browse: (opening) => browse(opening, parts.frameworks),
    settle: async () => (await session?.settle()) ?? false,
  };
  return async (method, args) => {
    const owners: Partial<Handlers>[] = [withoutFolder, ...(session ? handlersOf(session) : [])];
    const owner = owners.find((one) => typeof one[method] === 'function');
    if (!owner) throw new Failure('No folder is open.');
    return (owner as Handlers)[method](args as never);
  };
}
