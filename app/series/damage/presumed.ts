import type { FormatRegistry } from '../../formats/registry';
import type { Artifact, Checkpoint } from '../../model/artifact';
import { allOf } from '../../model/collections';
import { guessed } from '../../model/evidence';
import { baseName } from '../../model/files/paths';
import { blankDigits } from '../../names/name';
import { listOf } from '../../text/wording';

/**
 * Damage must be shown, and not presumed. Our list of a framework's parts is always older than the framework, so a folder
 * whose files are all whole is not condemned for lacking a part while something unfamiliar stands in its place.
 */

const isFolder = (artifact: Artifact): artifact is Checkpoint => artifact.kind === 'checkpoint' && !!artifact.folder;

/** Its files that may hold state, and that no sound save beside it has. With none to compare, a JSON file is just a setting. */
export function findUnfamiliar(paths: string[], sound: Checkpoint[], formats: FormatRegistry): string[] {
  const familiar = new Set(allOf(sound, ({ folder }) => [...(folder?.files?.keys() ?? [])].map(blankDigits)));
  const mayHoldState = (name: string): boolean =>
    formats.claimOfExtension(name) !== undefined ||
    name === '.metadata' ||
    (sound.length > 0 && name.endsWith('.json'));
  return paths.filter((path) => mayHoldState(baseName(path)) && !familiar.has(blankDigits(path)));
}

function reconsider(checkpoint: Checkpoint, sound: Checkpoint[], formats: FormatRegistry): Checkpoint {
  const { folder } = checkpoint;
  if (!folder?.presumed) return checkpoint;
  const { absent, unasked, whole } = folder.presumed;
  const unfamiliar = findUnfamiliar(unasked, sound, formats);
  if (unfamiliar.length === 0) return checkpoint;
  const doubt = guessed(
    `It has no ${listOf(absent, 2)}, but it has ${listOf(unfamiliar, 2)}, which this tool does not know.`,
  );
  const holdsTensors = ({ name, whole: own }: (typeof folder.parts)[number]): boolean =>
    unfamiliar.includes(name) && !!own?.facts?.tensors;
  // Tensors may stand for other tensors, but not for the file that commits a save.
  const isReplaced =
    folder.parts.some(holdsTensors) && absent.every((path) => formats.claimOfExtension(baseName(path)));
  if (!isReplaced) return { ...checkpoint, folder: { ...folder, evidence: doubt } };
  const parts = folder.parts.filter(({ name }) => !absent.includes(name));
  return {
    ...checkpoint,
    finding: whole,
    folder: { ...folder, parts, doubt, presumed: undefined, isUnfamiliar: true },
  };
}

export function reconsiderPresumed(artifacts: Artifact[], formats: FormatRegistry): Artifact[] {
  if (!artifacts.some((one) => isFolder(one) && one.folder?.presumed)) return artifacts;
  const sound = artifacts
    .filter(isFolder)
    .filter(({ finding, folder }) => finding.verdict === 'whole' && !folder?.isUnfamiliar);
  return artifacts.map((one) => (isFolder(one) ? reconsider(one, sound, formats) : one));
}
