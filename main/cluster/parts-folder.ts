import fs from 'node:fs';
import nodePath from 'node:path';
import { isJsonObject, parseJson } from '../../app/formats/json';
import { Failure } from '../../app/model/failure';
import type { DeepCheckPart, PartVerdicts } from '../../app/model/results/checks';
import type { ReadOptions } from '../../app/model/commands/read-flags';

const VERSION = 1;

export interface Plan {
  /** Absolute, as it was given: the real path may not exist on another node. */
  path: string;
  values: boolean;
  options: ReadOptions;
  parts: DeepCheckPart[];
}

/** The folder, on storage that every node sees, through which the parts of a deep check are handed out and collected. */
export class PartsFolder {
  constructor(readonly path: string) {}

  /** By default, a new one under the current folder. */
  static create(given: string | undefined, checkedRoot: string, plan: Plan): PartsFolder {
    const wanted = nodePath.resolve(given ?? `ckpt-triage-parts-${Date.now().toString(36)}-${process.pid}`);
    try {
      const real = fs.existsSync(wanted)
        ? fs.realpathSync(wanted)
        : nodePath.join(fs.realpathSync(nodePath.dirname(wanted)), nodePath.basename(wanted));
      if (`${real}${nodePath.sep}`.startsWith(nodePath.join(checkedRoot, nodePath.sep))) {
        throw new Failure(`A scan writes nothing under ${checkedRoot}. Give --parts a shared folder outside it.`);
      }
      fs.mkdirSync(wanted, { recursive: true });
      if (fs.readdirSync(wanted).length > 0) throw new Failure(`${wanted} is not empty. Give --parts a new folder.`);
    } catch (error) {
      throw error instanceof Failure
        ? error
        : new Failure(`Cannot make ${wanted}: ${(error as NodeJS.ErrnoException).code}.`);
    }
    const folder = new PartsFolder(wanted);
    folder.write('plan.json', plan);
    return folder;
  }

  plan(): Plan {
    const plan = this.read('plan.json') as Plan | undefined;
    if (!Array.isArray(plan?.parts))
      throw new Failure(`${this.path} holds no plan that this release can read. "ckpt-triage split" writes one.`);
    return plan;
  }

  saveVerdicts(index: number, verdicts: PartVerdicts): void {
    this.write(`part-${index}.json`, { verdicts });
  }

  verdictsOf(index: number): PartVerdicts | null {
    return (this.read(`part-${index}.json`) as { verdicts?: PartVerdicts } | undefined)?.verdicts ?? null;
  }

  saveProgress(index: number, bytes: number): void {
    this.write(`progress-${index}.json`, { bytes });
  }

  /** For each part, the bytes that it has read, or that it is done. */
  progress({ parts }: Plan): (number | 'done')[] {
    // A listing also makes NFS forget that a name was absent.
    const names = new Set(fs.readdirSync(this.path));
    return parts.map((_, index) => {
      if (names.has(`part-${index}.json`)) return 'done';
      return names.has(`progress-${index}.json`) ? Number(this.read(`progress-${index}.json`)?.bytes ?? 0) : 0;
    });
  }

  remove(): void {
    fs.rmSync(this.path, { recursive: true, force: true, maxRetries: 3 });
  }

  private write(name: string, content: object): void {
    const path = nodePath.join(this.path, name);
    fs.writeFileSync(`${path}.new`, JSON.stringify({ version: VERSION, ...content }));
    fs.renameSync(`${path}.new`, path);
  }

  private read(name: string): Record<string, unknown> | undefined {
    const path = nodePath.join(this.path, name);
    const json = fs.existsSync(path) ? parseJson(fs.readFileSync(path)) : undefined;
    return isJsonObject(json) && json.version === VERSION ? json : undefined;
  }
}
