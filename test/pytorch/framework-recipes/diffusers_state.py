"""Accelerate's save_state with a hook that saves the model as Diffusers does; a restart takes the highest folder."""
from pathlib import Path

import torch
from accelerate import Accelerator
from diffusers import UNet2DModel

FLOOR, LAST = 1000, 1500


def prepare():
    blocks = {"down_block_types": ("DownBlock2D",), "up_block_types": ("UpBlock2D",), "block_out_channels": (4,)}
    unet = UNet2DModel(sample_size=4, layers_per_block=1, norm_num_groups=2, add_attention=False, **blocks)
    optimizer = torch.optim.Adam(unet.parameters())
    unet(torch.ones(1, 3, 4, 4), 0).sample.sum().backward()
    optimizer.step()

    def save(models, weights, folder):
        weights.clear()
        unet.save_pretrained(Path(folder, "unet"))

    def load(models, folder):
        models.pop().load_state_dict(UNet2DModel.from_pretrained(folder, subfolder="unet").state_dict())

    accelerator = Accelerator(cpu=True)
    accelerator.register_save_state_pre_hook(save)
    accelerator.register_load_state_pre_hook(load)
    accelerator.prepare(unet, optimizer, torch.optim.lr_scheduler.ConstantLR(optimizer))
    return accelerator


def train(last_save_begins):
    accelerator = prepare()
    for step in (500, FLOOR, LAST):
        if step == LAST:
            last_save_begins()
        accelerator.save_state(f"checkpoint-{step}")


def resume(path):
    step_of = lambda folder: int(Path(folder).name.split("-")[1])
    folder = path or max(Path().glob("checkpoint-*"), key=step_of)
    prepare().load_state(str(folder))
    return step_of(folder)
