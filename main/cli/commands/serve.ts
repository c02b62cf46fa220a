import nodePath from 'node:path';
import { Failure } from '../../../app/model/failure';
import { spellAddress } from '../../../app/model/protocol/address';
import { THIS_PROCESS } from '../../../app/storage/processes';
import { shellQuote } from '../../../app/text/printable';
import { forkEngine } from '../../engine/client';
import { EngineLauncher } from '../../engine/launcher';
import { STOP_SIGNALS } from '../../engine/protocol';
import { locate } from '../../remote/locate';
import type { Options } from '../program';
import { paint, print } from '../terminal';
import { loginOnTerminal } from '../terminal-login';

/** Loading `Response` makes Node prepare a WebAssembly HTTP client, which fails under `ulimit -v`. We never use it. */
function ignoreHttpClientFailure(error: unknown): void {
  if (!(error instanceof RangeError && error.message.startsWith('WebAssembly.'))) throw error;
}

/** Serves until it is stopped. */
export async function serve(path: string | undefined, options: Options<'serve'>): Promise<number> {
  process.on('unhandledRejection', ignoreHttpClientFailure);
  const address = path === undefined ? undefined : await locate(path);
  const within = address && address.host === undefined ? { path: nodePath.resolve(address.path) } : address;
  const engines = new EngineLauncher(forkEngine);
  // The engine starts up while these modules load. No other command needs them.
  if (within?.host === undefined) engines.prepare();
  const [{ Workspace }, { SettingsFile }, { LOOPBACK, startServer }] = await Promise.all([
    import('../../workspace'),
    import('../../settings'),
    import('../../serve/server'),
  ]);
  const workspace = new Workspace({ engines, settings: new SettingsFile(), options, within, loginOnTerminal });
  try {
    if (within !== undefined) await workspace.open(spellAddress(within));
    const { place } = workspace.snapshot;
    if (place.phase === 'failed') throw new Failure(place.message);

    const { url, port, close } = await startServer(workspace, options.port ?? 0);
    const stopped = new Promise((resolve) => STOP_SIGNALS.forEach((signal) => process.once(signal, resolve)));
    const login = shellQuote(`${THIS_PROCESS.user}@${THIS_PROCESS.host}`);
    print([
      url,
      '',
      paint(
        `Open that address in a browser. Whoever has it can change ${within ? spellAddress(within) : 'any folder that you can, here or over ssh'}.`,
      ),
      'From another machine, first run:',
      `  ssh -N -L ${port}:${LOOPBACK}:${port} ${login}`,
      'Press Ctrl-C to stop.',
    ]);
    await stopped;
    close();
    return 0;
  } finally {
    await workspace.close();
  }
}
