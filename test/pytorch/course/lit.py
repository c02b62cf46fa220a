"""Lightning."""
import logging
import warnings

import lightning
import torch
from lightning.pytorch import callbacks

from common import Net, loss_of, scenario

logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
warnings.filterwarnings("ignore")


class Module(lightning.LightningModule):
    def __init__(self, clock, meddle):
        super().__init__()
        self.net, self.clock, self.meddle = Net(), clock, meddle

    def training_step(self, *_):
        self.clock.look()
        self.meddle(self)
        return loss_of(self.net)

    def validation_step(self, *_):
        self.log("val_loss", loss_of(self.net), batch_size=1)

    def configure_optimizers(self):
        optimizer = torch.optim.Adam(self.parameters(), 1e-3)
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 2, 0.8)]


def fit(clock, epochs, resume=None, seed=0, meddle=lambda module: None, keep=-1, monitor=None, more=(), on_load=None, **settings):
    torch.manual_seed(seed)
    saver = callbacks.ModelCheckpoint(clock.folder, save_top_k=keep, save_last=True, monitor=monitor)
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False, "accelerator": "cpu"}
    trainer = lightning.Trainer(max_epochs=epochs, callbacks=[saver, *more], **quiet, **settings)
    module = Module(clock, meddle)
    if on_load:
        module.on_load_checkpoint = on_load
    trainer.fit(module, torch.utils.data.DataLoader(range(40)), torch.utils.data.DataLoader(range(2)), ckpt_path=resume and clock.folder / resume)
    clock.look()


@scenario("started-over")
def started_over(clock):
    fit(clock, 6)
    fit(clock, 2, seed=1)


@scenario("started-over")
def started_over_keeping_one(clock):
    fit(clock, 6, keep=1)
    fit(clock, 2, keep=1)


@scenario("rolled-back")
def rolled_back(clock):
    fit(clock, 7)
    fit(clock, 5, resume="epoch=2-step=120.ckpt", seed=1)


@scenario("counter-reset")
def epochs_counted_again(clock):
    def load_by_hand(module):
        if module.global_step == 0:
            save = torch.load(clock.folder / "last.ckpt")
            module.load_state_dict(save["state_dict"])
            module.optimizers().optimizer.load_state_dict(save["optimizer_states"][0])

    fit(clock, 6)
    fit(clock, 2, meddle=load_by_hand)


@scenario("state-lost")
def optimizer_not_loaded(clock):
    fit(clock, 3)
    fit(clock, 5, resume="last.ckpt", on_load=lambda save: save.update(optimizer_states=[], lr_schedulers=[]))


@scenario("diverged", sound="epoch=3-step=160.ckpt")
def diverged(clock):
    def raise_the_rate(module):
        if module.current_epoch >= 4:
            module.optimizers().param_groups[0]["lr"] = 1e12

    fit(clock, 7, meddle=raise_the_rate)


@scenario()
def resumed_rightly(clock):
    fit(clock, 3, monitor="val_loss")
    fit(clock, 6, resume="last.ckpt", monitor="val_loss", seed=1)


@scenario()
def best_of_all_with_accumulation(clock):
    fit(clock, 6, keep=2, monitor="val_loss", accumulate_grad_batches=4)


@scenario()
def weight_averaging(clock):
    fit(clock, 7, more=[callbacks.StochasticWeightAveraging(5e-4, swa_epoch_start=4)])
