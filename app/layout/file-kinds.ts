import type { FormatRegistry } from '../formats/registry';
import { parseName } from '../names/name';

export const TRASH_FOLDER = '.ckpt-triage';

/** Files with these extensions are never opened, unless a format claims the name. So a dataset costs only its listing. */
const OTHER_EXTENSIONS = new Set(
  `txt log out err md rst tex bib csv tsv json jsonl ndjson yaml yml toml ini cfg conf xml html htm css lock pid
   py pyc pyi pyx ipynb sh bash sbatch slurm c cc cpp cu h hpp o a so dll dylib js ts rs go java jar whl patch diff
   png jpg jpeg gif bmp tif tiff webp svg ico pdf eps heic exr dcm nii mp4 avi mkv mov webm wav flac mp3 ogg opus m4a
   npy npz parquet arrow feather tfrecord tfrecords idx mdb db sqlite h5 hdf5 nc mat onnx pb meta wandb ply obj pcd
   gz tgz bz2 xz zst 7z rar swp swo`.split(/\s+/),
);

/** Other frameworks save under these, and people compress saves. With a checkpoint's stem, such a file is looked at. */
const FOREIGN_EXTENSION = /^(npy|gz|tgz|bz2|xz|zst)$/;

/** A deleted file that some process still holds open. It goes by itself. */
export function isHeldOpen(name: string): boolean {
  return /^\.(nfs|fuse_hidden)[\da-f]+$/i.test(name);
}

/** What a file manager leaves in any folder that it shows. */
export const isDesktopLitter = (name: string): boolean =>
  /^(\.DS_Store|Thumbs\.db|desktop\.ini|\._(?!_\d).*)$/.test(name);

/** Whether a file of this name is worth opening. */
export function mayBeCheckpoint(name: string, formats: FormatRegistry): boolean {
  if (isHeldOpen(name) || isDesktopLitter(name) || name.startsWith('events.out.tfevents.')) return false;
  const extension = /\.([^.]+)$/.exec(name)?.[1]?.toLowerCase() ?? '';
  if (FOREIGN_EXTENSION.test(extension) && parseName(name.replace(/(\.tar)?\.[^.]+$/, '')).hasCheckpointStem)
    return true;
  return !OTHER_EXTENSIONS.has(extension) || formats.claimOf(name) !== undefined;
}

/** Folders that hold tools, read-only snapshots or the Hugging Face cache's notes of absent files, never a job's own checkpoints. */
export function isSkippedFolder(name: string): boolean {
  const skipped =
    /^(\.git|\.hg|node_modules|__pycache__|(site|dist)-packages|conda-meta|\.snapshots?|\.zfs|\.snap|lost\+found|\.no_exist)$/;
  return name === TRASH_FOLDER || skipped.test(name);
}

const SIDE_EXTENSION = /\.(log|out|err|png|jpe?g|gif|mp4|wav|csv|html|pdf)$/i;

export const isSampleName = (name: string): boolean => parseName(name).suggests === 'sample';

/** Whether a path inside a save is named as a log, a sample or an evaluation result, none of which a restart needs. */
export const isSidePath = (path: string): boolean => SIDE_EXTENSION.test(path) || path.split('/').some(isSampleName);
