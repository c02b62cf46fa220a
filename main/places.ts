import os from 'node:os';
import nodePath from 'node:path';
import { Failure } from '../app/model/failure';
import { spellAddress, type Address } from '../app/model/protocol/address';
import type { FolderChoices } from '../app/model/protocol/opening';
import type { Engine } from './engine/client';
import { EngineLauncher } from './engine/launcher';
import type { Connection } from './remote/connection';
import type { Hosts } from './remote/hosts';
import { locate } from './remote/locate';
import type { ReadOptions } from '../app/model/commands/read-flags';

/** A path, with the means to start an engine where it is. */
export interface Place extends Address {
  engines: EngineLauncher;
  connection?: Connection;
  /** Nothing outside this path may be opened. */
  within?: string;
}

/** What a path that was typed or pasted is meant to be: without stray spaces and quotes, and with `~` as the home folder. */
function tidyPath(typed: string): string {
  return typed
    .trim()
    .replace(/^(['"])(.*)\1$/s, '$2')
    .replace(/^~(?=$|[\\/])/, () => os.homedir());
}

/** Reaches the folders that a window may open, on this machine and on others. */
export class Places {
  constructor(
    private readonly engines: EngineLauncher,
    private readonly hosts: Hosts,
    private readonly options: ReadOptions,
    private readonly within: Address | undefined,
  ) {}

  /** The path in the result is absolute. A window that is confined logs in to no other host. */
  async reach({ host, path }: Address): Promise<Place> {
    const { within, engines } = this;
    if (within && within.host !== host)
      throw new Failure(`Only ${spellAddress(within)} and what lies in it can be opened here.`);
    if (host === undefined) return { path: nodePath.resolve(path), engines, within: within?.path };
    const connection = await this.hosts.connect(host, this.options);
    return {
      host,
      path: await connection.resolve(path),
      engines: new EngineLauncher(connection.spawn),
      connection,
      within: within && (await connection.resolve(within.path)),
    };
  }

  async browse(typed = this.within ? spellAddress(this.within) : process.cwd()): Promise<FolderChoices> {
    const [given, tidied] = await Promise.all([locate(typed), locate(tidyPath(typed))]);
    const place = await this.reach(tidied.host === undefined ? given : tidied);
    const engine = place.engines.take();
    try {
      // A real name may end in a space.
      return await this.list(engine, place).catch(async (error: unknown) => {
        if (tidied.host !== undefined || tidied.path === typed || tidied.path === '') throw error;
        return this.list(engine, await this.reach(tidied));
      });
    } finally {
      engine.kill();
    }
  }

  private async list(engine: Engine, { host, path, within }: Place): Promise<FolderChoices> {
    const found = await engine.call('browse', { path, within, timeoutSeconds: this.options.timeout });
    const spell = (one: string): string => spellAddress({ host, path: one });
    return {
      path: spell(found.path),
      parent: found.parent && spell(found.parent),
      folders: found.folders.map((folder) => ({ ...folder, path: spell(folder.path) })),
    };
  }
}
