"""A training that spends most of its time saving, so that a kill often lands in a save."""

import argparse
import os
import time

import torch

parser = argparse.ArgumentParser()
parser.add_argument("style", choices=["numbered", "last", "trainer", "lightning"])
parser.add_argument("out")
parser.add_argument("--steps", type=int, required=True)
parser.add_argument("--resume")
parser.add_argument("--deaf", action="store_true", help="ignore --resume")
args = parser.parse_args()
resume = None if args.deaf else args.resume

WIDTH, EVERY, KEPT = 1024, 2, 2
torch.set_num_threads(1)


def network():
    return torch.nn.Sequential(torch.nn.Linear(WIDTH, WIDTH), torch.nn.Tanh(), torch.nn.Linear(WIDTH, WIDTH))


def report(step):
    print(f"pid {os.getpid()} step {step}", flush=True)
    time.sleep(0.02)


def by_hand():
    model = network()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    step = 0
    if resume:
        state = torch.load(resume)
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])
        step = state["step"]
    while step < args.steps:
        optimizer.zero_grad()
        model(torch.randn(2, WIDTH)).square().mean().backward()
        optimizer.step()
        step += 1
        report(step)
        if step % EVERY == 0:
            name = "last.pt" if args.style == "last" else f"step_{step}.pt"
            state = {"step": step, "model": model.state_dict(), "optimizer": optimizer.state_dict()}
            torch.save(state, os.path.join(args.out, name))
            old = os.path.join(args.out, f"step_{step - 4 * EVERY}.pt")
            if os.path.exists(old):
                os.remove(old)


def with_trainer():
    from transformers import Trainer, TrainerCallback, TrainingArguments

    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.net = network()

        def forward(self, x):
            return {"loss": self.net(x).square().mean()}

    class Report(TrainerCallback):
        def on_step_end(self, args, state, control, **rest):
            report(state.global_step)

    settings = TrainingArguments(
        args.out,
        max_steps=args.steps,
        save_steps=EVERY,
        save_total_limit=1 if args.deaf else KEPT,
        per_device_train_batch_size=2,
        use_cpu=True,
        report_to=[],
        disable_tqdm=True,
    )
    data = [{"x": row} for row in torch.randn(16, WIDTH)]
    Trainer(Model(), settings, train_dataset=data, callbacks=[Report()]).train(resume_from_checkpoint=resume)


def with_lightning():
    import lightning
    from lightning.pytorch.callbacks import ModelCheckpoint

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.net = network()

        def training_step(self, batch):
            report(self.global_step + 1)
            return self.net(batch).square().mean()

        def configure_optimizers(self):
            return torch.optim.AdamW(self.parameters(), lr=1e-4)

    trainer = lightning.Trainer(
        max_steps=args.steps,
        callbacks=[ModelCheckpoint(args.out, every_n_train_steps=EVERY, save_last=True)],
        default_root_dir=os.path.dirname(args.out),
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    trainer.fit(Model(), torch.utils.data.DataLoader(torch.randn(64, WIDTH), batch_size=2), ckpt_path=resume)


{"trainer": with_trainer, "lightning": with_lightning}.get(args.style, by_hand)()
print("DONE", flush=True)
