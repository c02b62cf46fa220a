import nodePath from 'node:path';
import { Failure } from '../../app/model/failure';
import { THIS_PROCESS } from '../../app/storage/processes';
import { shellQuote } from '../../app/text/printable';
import { forkEngine } from '../engine/client';
import { EngineLauncher } from '../engine/launcher';
import { STOP_SIGNALS } from '../engine/protocol';
import type { WindowOptions } from '../window-options';
import { paint, print } from './terminal';

/** Loading `Response` makes Node prepare a WebAssembly HTTP client, which fails under `ulimit -v`. We never use it. */
function ignoreHttpClientFailure(error: unknown): void {
  if (!(error instanceof RangeError && error.message.startsWith('WebAssembly.'))) throw error;
}

/** Serves until it is stopped. */
export async function serve(path: string | undefined, options: WindowOptions & { port?: number }): Promise<number> {
  process.on('unhandledRejection', ignoreHttpClientFailure);
  const within = path === undefined ? undefined : nodePath.resolve(path);
  const engines = new EngineLauncher(forkEngine);
  // The engine starts up while these modules load. No other command needs them.
  engines.prepare();
  const [{ Workspace }, { SettingsFile }, { LOOPBACK, startServer }] = await Promise.all([
    import('../workspace'),
    import('../settings'),
    import('../serve/server'),
  ]);
  const workspace = new Workspace({ engines, settings: new SettingsFile(), options, within });
  try {
    if (within !== undefined) await workspace.open(within);
    const { place } = workspace.snapshot;
    if (place.phase === 'failed') throw new Failure(place.message);

    const { url, port, close } = await startServer(workspace, options.port ?? 0);
    const stopped = new Promise((resolve) => STOP_SIGNALS.forEach((signal) => process.once(signal, resolve)));
    const login = shellQuote(`${THIS_PROCESS.user}@${THIS_PROCESS.host}`);
    print([
      url,
      '',
      paint(`Open that address in a browser. Whoever has it can change ${within ?? 'any folder that you can'}.`),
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
