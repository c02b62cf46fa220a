import { memoized } from '../collections';
import type { NameClaim } from '../formats/check';

export const TRASH_FOLDER = '.ckpt-triage';

const CLAIMS: [RegExp, NameClaim][] = [
  [/\.(pt|pth\.tar)$/i, 'torch'],
  [/\.pth$/i, 'torch-or-text'],
  [/\.ckpt$/i, 'any-framework'],
  [/\.safetensors$/i, 'safetensors'],
];

/** Extensions that datasets use too, so that the stem must speak as well. */
const SHARED_EXTENSION = /\.(bin|pkl|pickle|npz)$/i;
const CHECKPOINT_WORD = /^(model|checkpoint|ckpt|chkpt|weights?|optim(i[sz]er)?|params|snapshot|adapter|scheduler)s?$/;
/** These make a checkpoint's name only on their own: `step_100.pkl`, but not `eval_step_100.pkl`. */
const PLAIN_WORD = /^(global|step|epoch|iter|iteration|last|latest|best|final|train|training|state|ema)$/;
const NOT_ALONE = /^(train|training|global|final)$/;

/** Never opened, so a dataset costs only its listing. */
const OTHER_EXTENSIONS = new Set(
  `txt log out err md rst tex bib csv tsv json jsonl ndjson yaml yml toml ini cfg conf xml html htm css lock pid
   py pyc pyi pyx ipynb sh bash sbatch slurm c cc cpp cu h hpp o a so dll dylib js ts rs go java jar whl patch diff
   png jpg jpeg gif bmp tif tiff webp svg ico pdf eps heic exr dcm nii mp4 avi mkv mov webm wav flac mp3 ogg opus m4a
   npy parquet arrow feather tfrecord tfrecords idx mdb db sqlite h5 hdf5 nc mat onnx gguf pb wandb ply obj pcd
   gz tgz bz2 xz zst 7z rar swp swo`.split(/\s+/),
);

/** The name without a checkpoint's extension. Other dots stay: `val_loss=2.41`. */
export const stemOf = memoized((name): string => {
  return name.replace(/(\.pth\.tar|\.[a-z][a-z_]*)$/i, '') || name;
});

export const wordsOf = memoized((name): string[] => {
  return (
    stemOf(name)
      .replace(/([a-z])([A-Z])/g, '$1 $2')
      .toLowerCase()
      .match(/[a-z]+/g) ?? []
  );
});

/** Whether the stem alone suggests a checkpoint. */
export const hasCheckpointStem = memoized((name): boolean => {
  const words = wordsOf(name);
  if (words.some((word) => CHECKPOINT_WORD.test(word))) return true;
  return words.every((word) => PLAIN_WORD.test(word)) && words.some((word) => !NOT_ALONE.test(word));
});

export const claimOf = memoized((name): NameClaim => {
  const claim = CLAIMS.find(([extension]) => extension.test(name))?.[1];
  return claim ?? (SHARED_EXTENSION.test(name) && hasCheckpointStem(name) ? 'likely' : 'none');
});

/** A deleted file that some process still holds open. It goes by itself. */
export function isHeldOpen(name: string): boolean {
  return /^\.(nfs|fuse_hidden)[\da-f]+$/i.test(name);
}

/** Whether a file of this name is worth opening. */
export const mayBeCheckpoint = memoized((name): boolean => {
  // `._*` is macOS keeping attributes on a mount.
  if (isHeldOpen(name) || /^(\._(?!_\d)|events\.out\.tfevents\.)/.test(name)) return false;
  const extension = /\.([^.]+)$/.exec(name)?.[1]?.toLowerCase() ?? '';
  return extension === 'npz' ? claimOf(name) !== 'none' : !OTHER_EXTENSIONS.has(extension);
});

/** Folders that hold tools or read-only snapshots, never a job's own checkpoints. */
export function isSkippedFolder(name: string): boolean {
  const skipped =
    /^(\.git|\.hg|node_modules|__pycache__|(site|dist)-packages|conda-meta|\.snapshots?|\.zfs|\.snap|lost\+found)$/;
  return name === TRASH_FOLDER || skipped.test(name);
}

/** A name that jobs load as it is, whatever step it holds. */
export function isFixedName(name: string): boolean {
  return /^(last|latest)/i.test(name);
}

export const isBestName = memoized((name): boolean => {
  return wordsOf(name).includes('best');
});

/** `checkpoint_last.pt` too, though only a name that starts so is replaced unasked. */
export const meansLatest = (name: string): boolean =>
  isFixedName(name) || wordsOf(name).some((word) => /^(last|latest)$/.test(word));

const SIDE_WORD =
  /^(samples?|preds?|predictions?|embeddings?|features?|logits|outputs?|results?|metrics|stats|history|losses|class|vocab|tokenizer|dataset)$/;

/** Something that a job saves beside its checkpoints, and does not resume from. */
export const isSideName = memoized((name): boolean => {
  const words = wordsOf(name);
  return words.some((word) => SIDE_WORD.test(word)) && !words.some((word) => /^(model|checkpoint|ckpt)$/.test(word));
});

/** What training began from. Its steps are another run's. */
export const isStartingPointName = (name: string): boolean =>
  !/\d/.test(name) && wordsOf(name).some((word) => /^(pretrained|init|initial|teacher|backbone)$/.test(word));
