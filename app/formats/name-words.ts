import { memoized } from '../model/collections';

const CHECKPOINT_WORD =
  /^(model|checkpoint|ckpt|chkpn?t|weights?|optim(i[sz]er)?|params|snapshot|adapter|scheduler)s?$/;
/** Words that make a checkpoint's name only on their own: `step_100.pkl`, but not `eval_step_100.pkl`. */
const PLAIN_WORD = /^(global|step|epoch|iter|iteration|last|latest|best|final|train|training|state|ema)$/;
const NOT_ALONE = /^(train|training|global|final)$/;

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
