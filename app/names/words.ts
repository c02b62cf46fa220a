/** The words that people put in the names of saves. They only propose: what a file holds decides. */

export const STEP_LABEL = /^(global)?(steps?|iters?|iterations?|it|i|updates?|ba)$/;
export const EPOCH_LABEL = /^(epochs?|ep|e)$/;
export const METRIC_LABEL = /^(loss|acc|accuracy|score|ppl|map|bleu|wer|fid|psnr|auc|reward)$/;
export const RANK_LABEL = /^(rank|shard|part|tp|pp|mp|dp|gpu|node|worker|proc)$/;
/** What a sweep varies. */
export const SETTING_LABEL =
  /^(fold|split|seed|run|trial|v|ver|version|layers?|expert|stage|size|dim|bs|top|k|len|class|lr|wd|alpha|beta|gamma|sigma|lambda|eps|dropout|noise|temp)$/;

export const CHECKPOINT_WORD =
  /^(model|checkpoint|ckpt|chkpn?t|weights?|optim(i[sz]er)?|params|snapshot|adapter|scheduler)s?$/;
/** Words that make a checkpoint's name only on their own: `step_100.pkl`, but not `eval_step_100.pkl`. */
export const PLAIN_WORD = /^(step|epoch|iter|iteration|last|latest|best|state|ema)$/;
export const QUALIFIER_WORD = /^(train|training|global|final)$/;
/** Words that do not tell one training from another. */
export const FILLER_WORD =
  /^(models?|pytorch|adapter|weights?|params|net|states?|dict|lr|training|checkpoints?|ckpt|chkpn?t|snapshot|save|global)$/;

export const STANDING_WORD = /^(last|latest|best|final)$/;
export const OPTIMIZER_WORD = /^(optim(i[sz]er)?s?|opt)$/;
export const STATE_WORD = /^(scheduler|sched|scaler|sampler|dataloader|rng|random|args|replay|vecnormalize)$/;
export const SAMPLE_WORD =
  /^(samples?|preds?|predictions?|embeddings?|features?|logits|outputs?|results?|metrics|stats|history|losses|class|vocab|tokenizer|dataset|eval.*|logs?|val(idation)?|test|tensorboard|wandb|events)$/;
export const MAIN_NETWORK_WORD = /^(g|gen|generator|actor|encoder|decoder|policy)\d*$/;
/** A network that only helps to train another, or that follows it. */
export const HELPER_NETWORK_WORD = /^(d|disc|discriminator|critic|value|target|qf|vf|ema)\d*$/;
