"""icefall saves one training under two numberings, by epoch and by batch, and resumes from either."""
import copy
import math
from pathlib import Path

import torch

from common import Disk, Stack, follow, stacked, train, validate

SOURCE = "k2-fsa/icefall, icefall/checkpoint.py and egs/librispeech/ASR/zipformer/{train,optim}.py"
BEST = ["best-train-loss.pt", "best-valid-loss.pt"]


def batched_state(optimizer, step):
    """Adam's moments in ScaledAdam's layout: parameters of one shape share a stacked state, kept under the first."""
    parameters = optimizer.param_groups[0]["params"]
    by_shape = {}
    for index, parameter in enumerate(parameters):
        by_shape.setdefault(parameter.shape, (index, []))[1].append(parameter)
    state = {}
    for index, batch in by_shape.values():
        values = torch.stack(batch).detach()
        state[index] = {
            "step": step,
            "exp_avg_sq": stacked(optimizer, batch, "exp_avg_sq"),
            "param_rms": values.square().mean(tuple(range(1, values.ndim)), keepdim=True).sqrt(),
            "delta": -1e-3 * stacked(optimizer, batch, "exp_avg"),
        }
    group = {"lr": 1e-3, "clipping_scale": 2.0, "betas": (0.9, 0.98), "params": list(range(len(parameters)))}
    return {"state": state, "param_groups": [group]}


def cases():
    disk = Disk()
    model = Stack("encoder_embed.out", "encoder.encoders.0.layers.0.feed_forward1.in_proj", "joiner.output_linear")
    average = copy.deepcopy(model)
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
    params = {"best_train_loss": math.inf, "best_valid_loss": math.inf, "best_train_epoch": -1, "best_valid_epoch": -1}
    params |= {"batch_idx_train": 0, "num_epochs": 30, "start_epoch": 1, "start_batch": 0, "save_every_n": 80}
    params |= {"keep_last_k": 30, "average_period": 10, "exp_dir": Path("zipformer/exp"), "base_lr": 1e-3}

    def save(path):
        step, epoch = params["batch_idx_train"], params["cur_epoch"] - 1
        state = {
            "model": model.state_dict(),
            "optimizer": batched_state(optimizer, step),
            "scheduler": {"epoch": epoch, "batch": step},
            "grad_scaler": {},
            "sampler": {"epoch": epoch, "shuffle": True, "seed": 0},
            "model_avg": average.state_dict(),
        }
        disk.log("log/log-train-2025-03-04-08-00-00", f"Saving checkpoint to {params['exp_dir']}/{path}")
        disk.save(path, state | params, seconds=5)

    def judge(kind, loss):
        if loss < params[f"best_{kind}_loss"]:
            params.update({f"best_{kind}_loss": loss, f"best_{kind}_epoch": params["cur_epoch"]})

    for epoch in range(1, 5):
        params["cur_epoch"] = epoch
        losses = []
        for batch in range(70):
            losses.append(train(model, optimizer))
            step = params["batch_idx_train"] = params["batch_idx_train"] + 1
            if step % 10 == 0:
                follow(average, model, 1 - 10 / step)
                disk.wait(12)
            if step % params["save_every_n"] == 0:
                save(f"checkpoint-{step}.pt")
            if batch == 0:
                judge("valid", validate(model))
        params["train_loss"] = sum(losses) / len(losses)
        judge("train", params["train_loss"])
        save(f"epoch-{epoch}.pt")
        assert params["best_train_epoch"] == params["best_valid_epoch"] == epoch
        for path in BEST:
            disk.write(path, disk.read(f"epoch-{epoch}.pt"), seconds=2)

    old = ["epoch-1.pt", "epoch-2.pt", "checkpoint-80.pt", "checkpoint-160.pt"]
    yield disk.healthy(
        "icefall: epoch-4.pt, at batch 280, is further on than checkpoint-240.pt. No resume names a best-* copy.",
        latest=["epoch-4.pt"],
        must_go=[*old, "epoch-3.pt"],
        may_go=["checkpoint-240.pt"],  # the last of its name, if the two numberings count as two series
    )
    yield disk.killed(
        "icefall was killed in the zip directory of epoch-4.pt. checkpoint-240.pt is further on than epoch-3.pt.",
        "epoch-4.pt",
        0.995,
        latest=["checkpoint-240.pt"],
        after_fix=[{"gone": ["epoch-4.pt"]}],
        may_go=[*old, "epoch-3.pt", *BEST, "epoch-4.pt"],  # the best-* files are copies of epoch-3.pt here
    )
