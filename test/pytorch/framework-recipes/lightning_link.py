"""Lightning with save_last="link", which it removes and makes again; a restart asks for "last"."""
import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint

FLOOR, LAST = 2, 3


class Started(Exception):
    pass


def fit(epochs, before_step, path=None):
    class Net(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(6, 6)

        def training_step(self, batch):
            before_step(self.global_step)
            return self.layer(batch).abs().sum()

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters())

    saver = ModelCheckpoint(".", save_last="link", save_top_k=-1)
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    trainer = lightning.Trainer(max_epochs=epochs, callbacks=[saver], accelerator="cpu", **quiet)
    trainer.fit(Net(), torch.utils.data.DataLoader(torch.ones(1, 6)), ckpt_path=path)


def train(last_save_begins):
    fit(LAST, lambda step: step == FLOOR and last_save_begins())


def resume(path):
    def report(step):
        raise Started(step)

    try:
        fit(2 * LAST, report, path or "last")
    except Started as started:
        return started.args[0]
