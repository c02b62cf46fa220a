import fs from 'node:fs/promises';
import os from 'node:os';
import { getSystemErrorName } from 'node:util';

const CHANGES = ['rename', 'link', 'unlink', 'symlink', 'mkdir', 'rmdir', 'chmod', 'chown', 'utimes', 'open'];

/**
 * Routes every call that changes the real file system through `around(name, args, proceed)`, so that a test can stop
 * the engine at one, fail it, or act just before it. Returns the way to end that.
 */
export function interceptChanges(around) {
  const originals = Object.fromEntries(CHANGES.map((name) => [name, fs[name]]));
  const wrap = (target, name, original) => {
    target[name] = async (...args) => around(name, args, () => original.apply(target, args));
  };
  for (const name of CHANGES) wrap(fs, name, originals[name]);
  fs.open = async (...args) => {
    if (args[1] !== 'wx') return originals.open(...args);
    const handle = await around('create', args, () => originals.open(...args));
    for (const name of ['writeFile', 'write', 'sync']) wrap(handle, name, handle[name]);
    return handle;
  };
  return () => Object.assign(fs, originals);
}

export async function whileIntercepting(around, work) {
  const restore = interceptChanges(around);
  try {
    return await work();
  } finally {
    restore();
  }
}

/** Under the name that Node gives it, which for some is no name. */
export function systemError(name) {
  const errno = -os.constants.errno[name];
  return Object.assign(new Error(name), { code: getSystemErrorName(errno), errno, syscall: 'test' });
}
