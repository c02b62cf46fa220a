import { countOf, formatBytes, formatDuration, listOf } from '../wording';

/** The sentences of a checkpoint's own row. */

export const datedAhead = (milliseconds: number): string =>
  `Dated ${formatDuration(milliseconds)} in the future, so the storage's clock may be ahead of this machine's. It is left alone.`;
export const mayBeSaving = (quietMs: number): string =>
  `A job may still be saving: it is left alone until it has been quiet for ${formatDuration(quietMs)}.`;

export interface Contents {
  isVerified: boolean;
  progress?: string;
  tensors?: number;
  state?: 'full' | 'weights';
}

export function whole({ isVerified, progress, tensors, state }: Contents): string {
  const counts = [progress, tensors && countOf(tensors, 'tensor')].filter(Boolean).join(', ');
  const holds = state && { full: ', with optimizer state', weights: ', weights only' }[state];
  return `${isVerified ? 'Every checksum matches' : 'Whole'}${counts && `: ${counts}`}${holds ?? ''}.`;
}

export const needsPartners = (names: string[]): string => `It cannot be used without ${listOf(names)}.`;
export const MIXED = 'The files of its save hold different steps, so they cannot be used together.';
export const NO_TENSOR = 'It holds no tensor, so it is nothing to resume from.';
export const endsInZeros = (bytes: number): string =>
  `It ends in ${formatBytes(bytes)} or more of zeros and has no checksum, so that data may never have been written.`;
export const ungathered = (how: string): string =>
  `It holds no usable weights: its tensors are ${how}, as ZeRO-3 and FSDP leave them unless they are gathered.`;

export const movedToBackup = (backup: string): string =>
  `Not there: a save moved it to ${backup} and stopped before writing it again.`;
export const absent = (why: string): string => `Not there. ${why}`;
export const absentPartner = (names: string[]): string =>
  `Not there, though it belongs with ${listOf(names)}: the save stopped between its files.`;

export const awaitsRenames = (from: string[], to: string[]): string =>
  `Every part is whole, but the save stopped before renaming ${listOf(from)} to ${listOf(to)}.`;
export const awaitsSalvage = (from: string[], to: string[]): string =>
  `It loads once ${listOf(to)} is replaced by ${listOf(from)}, which was salvaged with nothing lost.`;
export const salvagedFrom = (name: string): string => `Salvaged from ${name}, with nothing lost.`;

export type LeftoverNoun = 'backup' | 'temp file' | 'temp folder';
export const wholeLeftover = (noun: LeftoverNoun, of: string, progress?: string): string =>
  `Whole ${noun} of ${of}${progress ? ` at ${progress}` : ''}.`;
export const brokenLeftover = (noun: LeftoverNoun, of: string, isTorn: boolean): string =>
  `${isTorn ? 'Partial' : 'Damaged'} ${noun} of ${of}.`;
export const furtherOn = (than: string, progress = 'an earlier step'): string =>
  `It is further on than ${than}, which is at ${progress}.`;
export const blocksSave = (error: string): string =>
  `If the job's script made it, its next save dies on it with "${error}".`;
export const stoppedBeforeRename = (loaded?: string): string =>
  `The save stopped just before its rename${loaded ? `, so a job still loads ${loaded}` : ''}.`;
