"""KAIR resumes from the highest number of each kind of file separately, so a half-removed save mixes two steps."""
import copy

import torch

from common import Disk, Stack, files_of, follow, train

SOURCE = "cszn/KAIR, main_train_psnr.py, models/model_plain.py, models/model_base.py and utils/utils_option.py"


def parts(step):
    return [f"models/{step}_{label}.pth" for label in ("G", "E", "optimizerG")]


def cases():
    disk = Disk()
    network = Stack("conv_first", "layers.0.residual_group.blocks.0.mlp.fc1", "conv_last", hidden=36)
    average = copy.deepcopy(network)
    optimizer = torch.optim.Adam(network.parameters(), lr=2e-4)
    optimizer.param_groups[0]["initial_lr"] = 2e-4  # left by the scheduler, whose own state is not saved
    options = {"E_decay": 0.999, "G_optimizer_reuse": True, "checkpoint_save": 250, "checkpoint_test": 5000}
    paths = {"models": "superresolution/swinir/models", "pretrained_netG": None, "pretrained_netE": None}

    disk.json("options/train_swinir_250304_080000.json", {"task": "swinir", "path": paths, "train": options})
    for step in (250, 500, 750, 1000):  # unpadded, so the newest sorts first as text
        loss = train(network, optimizer, 250, lambda: follow(average, network, options["E_decay"]))
        disk.wait(35)
        disk.log("train.log", f"<epoch:{step // 100:3}, iter:{step:8,}, lr:2.000e-04> G_loss: {loss:.3e}")
        for path, part in zip(parts(step), (network, average, optimizer)):
            disk.save(path, part.state_dict(), seconds=1)

    yield disk.healthy(
        "KAIR: a network, its average and its optimizer as bare state dicts, with the step first in the name.",
        latest=parts(1000),
        must_go=files_of(parts, (250, 500, 750)),
    )
    yield disk.killed(
        "KAIR was killed just after it opened the optimizer's file, which is empty.",
        parts(1000)[2],
        0,
        latest=parts(750),
        may_flag=parts(1000),
        after_fix=[{"gone": parts(1000)}],
        may_go=files_of(parts, (250, 500, 1000)),
    )
