import { fileURLToPath } from 'node:url';

/** The build puts every chunk straight into `dist/`, so these hold from any of them. */
const inDist = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

export const PACKAGE_ROOT = inDist('..');
/** In the desktop package, the engine lies beside the asar archive and not in it. */
export const ENGINE_ENTRY = inDist('engine.cjs').replace(/(?<=app\.asar)(?=[\\/])/, '.unpacked');
export const WORKER_ENTRY = inDist('worker.cjs');
export const RELAY_ENTRY = inDist('relay.cjs');
export const SENTINEL_ENTRY = inDist('sentinel.cjs');
export const CLI_ENTRY = inDist('cli.js');
export const PRELOAD = inDist('preload.cjs');
export const RENDERER_FOLDER = inDist('renderer');
export const SAMPLE_FOLDER = inDist('sample');
