"""DINO overwrites checkpoint.pth each epoch, and starts from nothing, silently, if that file is absent."""
import argparse
import copy
import json

import torch

from common import WIDTH, Disk, Stack, follow, train

SOURCE = "facebookresearch/dino, main_dino.py and utils.py"


def cases():
    disk = Disk()
    args = argparse.Namespace(arch="vit_small", epochs=100, saveckp_freq=5, lr=5e-4, use_fp16=True, output_dir=".")
    student = Stack("backbone.blocks.0.mlp.fc1", "backbone.blocks.0.mlp.fc2", "head.mlp.0", hidden=48)
    teacher = copy.deepcopy(student)
    matrices, biases = ([p for p in student.parameters() if p.ndim == ndim] for ndim in (2, 1))
    optimizer = torch.optim.AdamW([{"params": matrices}, {"params": biases, "weight_decay": 0.0}], lr=args.lr)
    scaler = {"scale": 65536.0, "growth_factor": 2.0, "backoff_factor": 0.5, "growth_interval": 2000}

    for epoch in range(13):
        loss = train(student, optimizer, 20, lambda: follow(teacher, student, 0.996))
        state = {
            "student": student.state_dict(prefix="module."),  # only the student is wrapped for distributed training
            "teacher": teacher.state_dict(),
            "optimizer": optimizer.state_dict(),
            "epoch": epoch + 1,  # one more than the number in the file's name
            "args": args,
            "dino_loss": {"center": teacher(torch.randn(32, WIDTH)).detach().mean(0, keepdim=True)},
            "fp16_scaler": {**scaler, "_growth_tracker": 20 * (epoch + 1)},
        }
        disk.wait(25)
        disk.save("checkpoint.pth", state, seconds=4)
        if epoch % args.saveckp_freq == 0:
            disk.save(f"checkpoint{epoch:04}.pth", state, seconds=4)
        disk.log("log.txt", json.dumps({"train_loss": loss, "train_lr": args.lr, "train_wd": 0.01, "epoch": epoch}))

    old = ["checkpoint0000.pth", "checkpoint0005.pth"]
    yield disk.healthy(
        "DINO: a student and a teacher in one fixed name, two epochs ahead of its last numbered copy.",
        latest=["checkpoint.pth"],
        must_go=old,
        may_go=["checkpoint0010.pth"],
    )
    yield disk.killed(
        "DINO was killed while it overwrote checkpoint.pth, the only name that a restart opens.",
        "checkpoint.pth",
        0.3,
        latest=["checkpoint0010.pth"],
        after_fix=[{"copied": {"checkpoint.pth": "checkpoint0010.pth"}}],
        may_go=old,
    )
