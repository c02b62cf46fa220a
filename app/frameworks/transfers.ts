import type { FormatRegistry } from '../formats/registry';
import type { Framework } from '../layout/framework';
import { formatBytes } from '../text/wording';

/** `.env.backup` looks like rsync's too, so a leftover counts only if what it was to become is a checkpoint's. */
const isCheckpointName = (name: string | undefined, formats: FormatRegistry): name is string =>
  name !== undefined && (formats.claimOf(name) !== undefined || /\.(distcp|metadata)$/.test(name));

/** What rsync, rclone and the Hugging Face hub leave when they are stopped. */
export const transfers: Framework = {
  leftover(name, formats) {
    const byRsync = /^\.(.+)\.[a-z\d]{6}$/i.exec(name)?.[1];
    if (isCheckpointName(byRsync, formats)) return { kind: 'temp', of: byRsync };
    const byRclone = /^(.+)\.[\da-f]{8}\.partial$/.exec(name)?.[1];
    return isCheckpointName(byRclone, formats) ? { kind: 'temp', of: byRclone, preallocated: true } : undefined;
  },
  // The Hub's cache holds whole models, but no job resumes from it.
  noRunsIn: {
    pattern: /\/(models|datasets|spaces)--[^/]+\/(blobs|snapshots)(\/|$)/,
    because: 'it lies in a download cache',
  },
  // A large file is named by its SHA-256. A small one has a shorter name, which is whatever tag the server gave it.
  hashInName: (location) => /\/(?:models|datasets|spaces)--[^/]+\/blobs\/([\da-f]{64})$/.exec(location)?.[1],
  auxiliary: {
    path: /\/(blobs\/[\da-f]{40,64}(\.[\da-f]{8})?|\.cache\/huggingface\/download\/.+)\.incomplete$/,
    inspect: ({ size }) => ({
      role: 'temp',
      status: 'orphaned',
      reason: `A Hugging Face download that stopped after ${formatBytes(size)}. Download the file again.`,
      cause: 'stopped-download',
      remedy: { does: 'delete' },
    }),
  },
};
