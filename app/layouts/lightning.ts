import type { Layout, Writer } from './layout';

const LAST = /^last(-v\d+)?\.ckpt$/;

const LIGHTNING = {
  name: 'Lightning',
  errorWithWeightsOnly: 'Trying to restore optimizer state but checkpoint contains only the model.',
  resumeWith: (path: string) => `trainer.fit(model, ckpt_path=${JSON.stringify(path)})`,
};

/** With `ckpt_path="last"` it takes the most recently modified `last*.ckpt`, and never an epoch's file. */
const BY_LAST: Writer = { ...LIGHTNING, picks: 'last-modified', sees: LAST };
const BY_PATH: Writer = { ...LIGHTNING, picks: 'highest', guess: true };

export const lightning: Layout = {
  writerOf(names) {
    if (names.some((name) => LAST.test(name))) return BY_LAST;
    return names.some((name) => /epoch=\d+.*\.ckpt$/.test(name)) ? BY_PATH : undefined;
  },
};
