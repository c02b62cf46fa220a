"""The Hugging Face Trainer, on a small GPT-2."""
import torch
import transformers

from common import scenario

transformers.logging.set_verbosity_error()
TOKENS = (torch.arange(16)[None] * torch.randint(1, 5, (256, 1), generator=torch.Generator().manual_seed(3))) % 64
DATA = [{"input_ids": row, "labels": row} for row in TOKENS]


def train(clock, until=None, resume=None, seed=0, meddle=None, **settings):
    """The job is killed at step `until`. `meddle` is given the step and the Trainer before each step."""

    class Watcher(transformers.TrainerCallback):
        def on_step_begin(self, args, state, control, **_):
            if state.global_step == until:
                raise KeyboardInterrupt
            if meddle:
                meddle(state.global_step, trainer)

        def on_save(self, *_, **__):
            clock.look()

    torch.manual_seed(seed)
    config = transformers.GPT2Config(vocab_size=64, n_positions=16, n_embd=32, n_layer=1, n_head=2)
    settings = {"max_steps": 100, "save_steps": 10, "logging_steps": 5, "learning_rate": 3e-3, "seed": seed, **settings}
    arguments = transformers.TrainingArguments(str(clock.folder), report_to=[], disable_tqdm=True, use_cpu=True, **settings)
    trainer = transformers.Trainer(transformers.GPT2LMHeadModel(config), arguments, train_dataset=DATA, eval_dataset=DATA[:16], callbacks=[Watcher()])
    trainer.remove_callback(transformers.PrinterCallback)
    try:
        trainer.train(resume_from_checkpoint=resume and str(clock.folder / resume))
    except KeyboardInterrupt:
        pass


@scenario("started-over")
def started_over_under_a_limit(clock):
    train(clock, 60, save_total_limit=3)
    train(clock, 20, save_total_limit=3)


@scenario("started-over")
def started_over_with_another_seed(clock):
    train(clock, 60)
    train(clock, 20, seed=1)


@scenario("rolled-back")
def rolled_back(clock):
    train(clock, 70)
    train(clock, 40, resume="checkpoint-20", per_device_train_batch_size=4)


@scenario("counter-reset")
def steps_counted_again(clock):
    def load_by_hand(step, trainer):
        if step == 0:
            save = clock.folder / "checkpoint-60"
            trainer.model.load_state_dict(transformers.GPT2LMHeadModel.from_pretrained(save).state_dict())
            trainer.optimizer.load_state_dict(torch.load(save / "optimizer.pt"))

    train(clock, 60)
    train(clock, 20, meddle=load_by_hand)


@scenario("state-lost")
def optimizer_not_found(clock):
    train(clock, 30)
    optimizer = clock.folder / "checkpoint-30/optimizer.pt"
    optimizer.rename(clock.folder.with_suffix(".away"))
    train(clock, 50, resume="checkpoint-30")
    clock.folder.with_suffix(".away").rename(optimizer)


@scenario("diverged", sound="checkpoint-40")
def diverged(clock):
    def raise_the_rate(step, trainer):
        for group in trainer.optimizer.param_groups if step >= 40 else []:
            group["lr"] = 30

    train(clock, 70, meddle=raise_the_rate, eval_strategy="steps", eval_steps=15)


@scenario("finished")
def finished(clock):
    train(clock, max_steps=30)


@scenario()
def resumed_rightly(clock):
    train(clock, 30, eval_strategy="steps", eval_steps=15)
    train(clock, 60, resume="checkpoint-30", eval_strategy="steps", eval_steps=15)


@scenario()
def accumulation_and_restarts(clock):
    train(clock, 60, gradient_accumulation_steps=4, lr_scheduler_type="cosine_with_restarts", lr_scheduler_kwargs={"num_cycles": 4}, warmup_steps=5)


@scenario()
def best_kept_under_a_limit(clock):
    train(clock, 60, save_total_limit=2, eval_strategy="steps", eval_steps=10, load_best_model_at_end=True, greater_is_better=True, metric_for_best_model="loss")
