/** A folder or file, on this machine or on a host that ssh reaches. */
export interface Address {
  /** As ssh takes it, perhaps with `user@`. Absent for this machine. */
  host?: string;
  path: string;
}

/** No part may begin with a dash or hold what a shell reads, since ssh passes a host's name on to its ProxyCommand. */
const REMOTE = /^(?<user>\w[\w.@+-]*@)?(?:\[(?<ip>[\da-f:.]+(?:%\w+)?)\]|(?<name>\w[\w.+-]*)):(?<path>.*)$/is;
const WINDOWS_DRIVE = /^[a-z]:(\\|$)/i;

/** Reads `host:path` as `scp` does. Whether a local file has that very name is for the caller to find out. */
export function parseAddress(text: string): Address {
  const { user = '', ip, name, path } = REMOTE.exec(text)?.groups ?? {};
  return path === undefined || WINDOWS_DRIVE.test(text) ? { path: text } : { host: `${user}${ip ?? name}`, path };
}

export function spellAddress({ host, path }: Address): string {
  return host === undefined ? path : `${host.replace(/[^@]*:[^@]*$/, '[$&]')}:${path}`;
}
