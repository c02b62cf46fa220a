import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import nodePath, { posix } from 'node:path';
import { Failure } from '../../app/model/failure';
import { excerpt } from '../../app/text/wording';
import { RELAY_ENTRY } from '../built-files';
import { INPUT_TAKEN, remoteWord, type Ssh } from './ssh';
import { splitAtUser } from './user-home';

/** Gets the engine, and if need be Node, into the user's cache folder on a host. */

const CACHE = '"${XDG_CACHE_HOME:-$HOME/.cache}/ckpt-triage"';
/** sshd gives a user two minutes to log in. */
const LOGIN_MS = 180_000;
const SLOWEST_BYTES_A_MS = 50;
const NODE_NEEDED = 'Node 20.19 or later';
/** Where version managers and conda put it, none of which is on the PATH of a command that ssh runs. */
const USUAL_NODES = [
  '"$HOME"/.local/bin/node',
  '"$HOME"/.nvm/versions/node/*/bin/node',
  '"$HOME"/.local/share/fnm/node-versions/*/installation/bin/node',
  '"$HOME"/miniconda3/bin/node',
  '"$HOME"/miniforge3/bin/node',
  '"$HOME"/anaconda3/bin/node',
  `${CACHE}/node-*/node`,
];

export interface InstallOptions {
  /** The path of Node on the host. */
  remoteNode?: string;
  timeoutSeconds: number;
  onProgress?: (text: string) => void;
}

/** Node 21, and 22 before 22.2, lack `zlib.crc32`. */
function isUsable(version: string): boolean {
  const [major = 0, minor = 0] = /^v(\d+)\.(\d+)\.\d+$/.exec(version)?.slice(1).map(Number) ?? [];
  return major > 22 || (major === 22 && minor >= 2) || (major === 20 && minor >= 19);
}

/** As Node spells a system, such as `linux-x64`, from what `uname -sm` prints. */
const systemOf = (uname: string): string =>
  uname
    .toLowerCase()
    .replace(' ', '-')
    .replace(/x86_64|amd64/, 'x64')
    .replace('aarch64', 'arm64');

const OWN_SYSTEM = `${process.platform}-${process.arch}`;

/** The engine's files, by their names on the host. */
function readEngine(): Map<string, Buffer> {
  const folder = nodePath.dirname(RELAY_ENTRY);
  const names = fs.readdirSync(folder).filter((name) => /^(engine|worker|relay).*\.cjs$/.test(name));
  const files = new Map(names.sort().map((name) => [name, fs.readFileSync(nodePath.join(folder, name))]));
  try {
    // The optional addon is under the name by which the engine asks for it. Where it does not load, zlib stands in.
    const addon = createRequire(import.meta.url).resolve(`@node-rs/crc32-${OWN_SYSTEM}-gnu`);
    files.set('node_modules/@node-rs/crc32.node', fs.readFileSync(addon));
  } catch {
    // It is not installed, or this is not Linux.
  }
  return files;
}

function versionOf(files: Map<string, Buffer>): string {
  const hash = createHash('sha256');
  for (const [name, bytes] of files) hash.update(`${name} ${bytes.length}\n`).update(bytes);
  return hash.digest('hex').slice(0, 16);
}

/** A file gets its name only once it is whole, so that a connection that drops leaves no half of one. */
async function upload(ssh: Ssh, path: string, bytes: Buffer, waitMs: number): Promise<void> {
  const [target, draft] = [`${CACHE}/${path}`, `${CACHE}/${path}.$$`];
  // The bytes are read even if they cannot be kept, so that the cause comes back.
  const receive = `head -c ${bytes.length} | { mkdir -p ${CACHE}/${posix.dirname(path)} && cat >${draft}; cat >/dev/null; }`;
  const keep = `[ -f ${draft} ] && [ $(wc -c <${draft}) = ${bytes.length} ] && chmod 700 ${draft} && mv -f ${draft} ${target} && echo ${INPUT_TAKEN}`;
  const script = `umask 077; ${receive}; ${keep}; rm -f ${draft}`;
  const lines = await ssh.run(script, waitMs + bytes.length / SLOWEST_BYTES_A_MS, bytes);
  if (lines.includes(INPUT_TAKEN)) return;
  throw new Failure(
    `The engine could not be put in the cache folder there (${excerpt(lines[0] ?? 'no cause was given', 200)}). Free some room in ~/.cache, or set XDG_CACHE_HOME on the host.`,
  );
}

/** Prints `node VERSION PATH` for each that is there. */
const probe = (candidates: string[]): string =>
  `for n in ${candidates.join(' ')}; do [ -x "$n" ] && echo "node $("$n" --version </dev/null 2>/dev/null) $n"; done`;

const usableNodeIn = (lines: string[]): string | undefined =>
  lines.map((line) => /^node (\S+) (.+)$/.exec(line) ?? []).find(([, version]) => isUsable(version ?? ''))?.[2];

/** The desktop app's own executable is no Node. */
async function sendOwnNode(ssh: Ssh, system: string, options: InstallOptions): Promise<string> {
  const waitMs = options.timeoutSeconds * 1000;
  let why = process.versions.electron ? 'the desktop app has none to send' : `ours is not for ${excerpt(system)}`;
  if (system === OWN_SYSTEM && !process.versions.electron) {
    const path = `node-${process.version}-${system}/node`;
    options.onProgress?.(`${ssh.host} has no ${NODE_NEEDED}, so ours is being sent. This is done once.`);
    await upload(ssh, path, fs.readFileSync(process.execPath), waitMs);
    const node = usableNodeIn(await ssh.run(probe([`${CACHE}/${path}`]), waitMs));
    if (node) return node;
    await ssh.run(`rm -f ${CACHE}/${path}`, waitMs);
    why = 'ours does not run there';
  }
  throw new Failure(
    `It has no ${NODE_NEEDED}, and ${why}. Unpack Node from nodejs.org there, or load its module and run "command -v node". Then link it as ~/.local/bin/node, or give its path with --remote-node.`,
  );
}

/** One word for the host's `sh`, which is left to expand a leading `~/` or `~user/`. */
function remotePath(path: string): string {
  if (path.startsWith('~/')) return `"$HOME"/${remoteWord(path.slice(2))}`;
  const named = splitAtUser(path);
  return named ? `~${named.user}/${remoteWord(named.rest.slice(1))}` : remoteWord(path);
}

/** Resolves with the shell line that starts the relay. `onLogin` is called once the host has first answered. */
export async function install(ssh: Ssh, options: InstallOptions, onLogin: () => void): Promise<string> {
  const waitMs = options.timeoutSeconds * 1000;
  const files = readEngine();
  const folder = `engines/${versionOf(files)}`;
  const told = options.remoteNode && remotePath(options.remoteNode);
  // Each file's size is asked for, since a cleaner of old files may have taken some of them.
  const survey = `echo "system $(uname -sm)"; ${probe([told || '"$(command -v node)"'])}; cd ${CACHE}/${folder} && wc -c ${[...files.keys()].join(' ')}`;
  const lines = await ssh.run(survey, Math.max(LOGIN_MS, waitMs));
  onLogin();

  let node = usableNodeIn(lines);
  if (told && !node) throw new Failure(`${options.remoteNode} is not ${NODE_NEEDED} there, or cannot be run.`);
  const system = systemOf(lines.find((line) => line.startsWith('system '))?.slice('system '.length) ?? 'unknown');
  node ??= usableNodeIn(await ssh.run(probe(USUAL_NODES), waitMs)) ?? (await sendOwnNode(ssh, system, options));

  const present = new Set(lines.map((line) => line.trim()));
  for (const [name, bytes] of files) {
    if (present.has(`${bytes.length} ${name}`) || (name.endsWith('.node') && system !== OWN_SYSTEM)) continue;
    options.onProgress?.(`Sending the engine to ${ssh.host}…`);
    await upload(ssh, `${folder}/${name}`, bytes, waitMs);
  }
  return `exec ${remoteWord(node)} ${CACHE}/${folder}/relay.cjs`;
}
