import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const SOURCE = fileURLToPath(new URL('slow-mount.c', import.meta.url));
const FAULTS = { none: 0, hang: -1, ...os.constants.errno };

export const SLOW_MOUNT_NEEDS = 'FUSE, libfuse3-dev and a C compiler';

/** Mounts a mirror of `backing` that behaves like cluster storage. Nothing where that cannot be done. */
export function mountSlowly(backing, { delay = 2, cacheSeconds = 3 } = {}) {
  const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'triage-mount-')));
  const [program, root, control] = ['slow-mount', 'mount', 'control'].map((name) => path.join(home, name));
  fs.mkdirSync(root);
  fs.writeFileSync(control, Buffer.alloc(264));
  const works = (command, ...args) => spawnSync(command, args.map(String), { stdio: 'ignore' }).status === 0;
  const built = works('sh', '-c', 'cc -O2 -o "$0" "$1" $(pkg-config --cflags --libs fuse3)', program, SOURCE);
  if (!built || !works(program, backing, root, control, delay, cacheSeconds))
    return void fs.rmSync(home, { recursive: true });

  const descriptor = fs.openSync(control, 'r+');
  const fault = (kind, part = '', times = -1) => {
    const bytes = Buffer.alloc(252);
    bytes.writeInt32LE(FAULTS[kind], 0);
    bytes.writeInt32LE(times, 4);
    bytes.write(part, 8);
    fs.writeSync(descriptor, bytes, 0, bytes.length, 4);
  };
  return {
    root,
    fault,
    requests: () => fs.readFileSync(control).readInt32LE(0),
    hung: () => fs.readFileSync(control).readInt32LE(256),
    bytesRead: () => 1024 * fs.readFileSync(control).readInt32LE(260),
    unmount() {
      fault('none');
      works('fusermount3', '-uz', root);
      if (!fs.readFileSync('/proc/self/mounts', 'utf8').includes(root)) fs.rmSync(home, { recursive: true });
    },
  };
}
