"""Prunes real runs of the Hugging Face Trainer and of Lightning, and has each go on to the end of its training."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import lightning
import torch
import transformers
from lightning.pytorch.callbacks import ModelCheckpoint

CLI = Path(__file__).resolve().parents[2] / "dist" / "cli.js"
# The second save is the best, and the fourth the next best.
SCORES = {1: 0.2, 2: 0.9, 3: 0.1, 4: 0.8, 5: 0.3, 6: 0.4, 7: 0.5, 8: 0.5}


class Scored(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer, self.steps_taken = torch.nn.Linear(4, 1), []

    def training_step(self, batch, _):
        self.steps_taken.append(self.global_step + 1)
        self.log("accuracy", SCORES[self.global_step + 1])
        return self.layer(batch).square().mean()

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())


class ScoredTrainer(transformers.Trainer):
    def evaluate(self, *_, **__):
        self.control.should_evaluate = False
        return {"eval_accuracy": SCORES[self.state.global_step]}


class Prune(unittest.TestCase):
    def setUp(self):
        self.run_folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def triage(self, command, *flags):
        subprocess.run(["node", CLI, command, self.run_folder, "--quiet-for", "0", *flags], check=True)

    def prune(self, *rules):
        self.triage("seal")
        self.triage("prune", *rules, "--yes")
        self.triage("purge", "--yes")
        subprocess.run(["sha256sum", "--check", "--strict", "--quiet", "SHA256SUMS"], cwd=self.run_folder, check=True)
        return sorted(set(os.listdir(self.run_folder)) - {"SHA256SUMS"})

    def test_trainer(self):
        def train(steps, resume):
            torch.manual_seed(0)
            config = transformers.GPT2Config(vocab_size=32, n_positions=8, n_embd=8, n_layer=1, n_head=1)
            rows = [{"input_ids": row, "labels": row} for row in torch.randint(0, 32, (16, 4))]
            arguments = transformers.TrainingArguments(
                self.run_folder, max_steps=steps, save_steps=1, eval_strategy="steps", eval_steps=1, use_cpu=True,
                per_device_train_batch_size=2, metric_for_best_model="accuracy", load_best_model_at_end=True,
                report_to="none", disable_tqdm=True)
            taken = []

            class Record(transformers.TrainerCallback):
                def on_step_end(self, args, state, control, **_):
                    taken.append(state.global_step)

            trainer = ScoredTrainer(transformers.GPT2LMHeadModel(config), arguments, train_dataset=rows,
                                    eval_dataset=rows, callbacks=[Record()])
            trainer.train(resume_from_checkpoint=resume)
            return taken, Path(trainer.state.best_model_checkpoint).name

        train(6, None)
        self.assertEqual(self.prune("--keep-last", "2"), ["checkpoint-2", "checkpoint-5", "checkpoint-6"])
        self.assertEqual(train(8, True), ([7, 8], "checkpoint-2"))

    def test_lightning(self):
        def train(epochs, resume):
            saver = ModelCheckpoint(self.run_folder, monitor="accuracy", mode="max", save_top_k=-1, save_last="link")
            module = Scored()
            trainer = lightning.Trainer(max_epochs=epochs, callbacks=[saver], logger=False, accelerator="cpu",
                                        enable_progress_bar=False, enable_model_summary=False)
            trainer.fit(module, torch.utils.data.DataLoader(torch.ones(1, 4)), ckpt_path=resume)
            return module.steps_taken, Path(saver.best_model_path).name

        train(6, None)
        kept = ["epoch=1-step=2.ckpt", "epoch=3-step=4.ckpt", "epoch=5-step=6.ckpt", "last.ckpt"]
        self.assertEqual(self.prune("--keep-best", "2"), kept)
        self.assertEqual(train(8, "last"), ([7, 8], kept[0]))


if __name__ == "__main__":
    unittest.main()
