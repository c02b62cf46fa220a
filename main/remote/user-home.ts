import { execFile } from 'node:child_process';

/** A `~user` at the start of a path. A shell reads such a name as it is, and `~0` as a folder of its own. */
const TILDE_USER = /^~(?!0+(?:$|\/))(\w[\w.@-]*)(?=$|\/)/;

/** The user whose home a path starts at, and the rest of the path. */
export function splitAtUser(path: string): { user: string; rest: string } | undefined {
  const user = TILDE_USER.exec(path)?.[1];
  return user === undefined ? undefined : { user, rest: path.slice(1 + user.length) };
}

/** Null if this machine has no such user. Node cannot look another user up, so a shell does. */
export function findHomeOf(user: string): Promise<string | null> {
  if (splitAtUser(`~${user}`)?.user !== user) return Promise.resolve(null);
  return new Promise((resolve) =>
    execFile('/bin/sh', ['-c', `printf %s ~${user}`], (_error, home) => resolve(home.startsWith('/') ? home : null)),
  );
}
