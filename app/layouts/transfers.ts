import { formatBytes } from '../text/wording';
import type { Layout } from './layout';
import { claimOf } from './names';

/** `.env.backup` looks like rsync's too, so a leftover counts only if what it was to become is a checkpoint's. */
const isCheckpointName = (name: string | undefined): name is string =>
  name !== undefined && (claimOf(name) !== 'none' || /\.(distcp|metadata)$/.test(name));

/** What rsync, rclone and the Hugging Face hub leave when they are stopped. */
export const transfers: Layout = {
  leftover(name) {
    const byRsync = /^\.(.+)\.[a-z\d]{6}$/i.exec(name)?.[1];
    if (isCheckpointName(byRsync)) return { kind: 'temp', of: byRsync };
    const byRclone = /^(.+)\.[\da-f]{8}\.partial$/.exec(name)?.[1];
    return isCheckpointName(byRclone) ? { kind: 'temp', of: byRclone, preallocated: true } : undefined;
  },
  loose: {
    path: /\/(blobs\/[\da-f]{40,64}(\.[\da-f]{8})?|\.cache\/huggingface\/download\/.+)\.incomplete$/,
    inspect: ({ size }) => ({
      role: 'temp',
      status: 'orphaned',
      reason: `A Hugging Face download that stopped after ${formatBytes(size)}. Download the file again.`,
      remedy: { does: 'delete' },
    }),
  },
};
