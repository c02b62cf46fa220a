import fs from 'node:fs';
import nodePath from 'node:path';
import { z } from 'zod';
import { PREFERENCES } from '../app/model/protocol/api';
import { DEFAULT_PREFERENCES, type Preferences } from '../app/model/protocol/preferences';
import { userFolder } from '../app/storage/user-folders';

const VERSION = 1;

/** A field that is absent or damaged falls back alone. Fields that we do not know are kept. */
const schema = z.looseObject({
  version: z.number().catch(VERSION),
  recent: z.array(z.string()).catch([]),
  window: z.object({ width: z.number(), height: z.number(), maximized: z.boolean() }).optional().catch(undefined),
});

export type Settings = z.infer<typeof schema>;

function defaultPath(): string | undefined {
  const folder = userFolder('config');
  return folder && nodePath.join(folder, 'settings.json');
}

/** The user's settings, shared by the desktop app and `serve`. */
export class SettingsFile {
  private current: Settings;

  constructor(private readonly path = defaultPath()) {
    this.current = this.load() ?? schema.parse({});
  }

  get values(): Settings {
    return this.current;
  }

  get preferences(): Preferences {
    const names = Object.keys(PREFERENCES) as (keyof Preferences)[];
    const kept = names.map((name) => [
      name,
      PREFERENCES[name].safeParse(this.current[name]).data ?? DEFAULT_PREFERENCES[name],
    ]);
    return Object.fromEntries(kept) as Preferences;
  }

  /** A home folder that is absent, full or read-only only means that the change is not kept. */
  change(changes: Partial<Settings>): void {
    this.current = { ...(this.load() ?? this.current), ...changes };
    if (this.path === undefined || this.current.version > VERSION) return;
    const draft = `${this.path}.${process.pid}`;
    try {
      fs.mkdirSync(nodePath.dirname(this.path), { recursive: true });
      fs.writeFileSync(draft, JSON.stringify(this.current, null, 2));
      fs.renameSync(draft, this.path);
    } catch {
      fs.rm(draft, { force: true }, () => undefined);
    }
  }

  private load(): Settings | undefined {
    if (this.path === undefined) return undefined;
    try {
      return schema.parse(JSON.parse(fs.readFileSync(this.path, 'utf8')));
    } catch {
      return undefined;
    }
  }
}
