"""Saves take turns between two names, and a restart loads the one that was written last."""
from pathlib import Path

import torch
from learner import FLOOR, LAST, Learner, saved_steps


def train(last_save_begins):
    for turn, step in enumerate(saved_steps(last_save_begins)):
        torch.save(Learner().snapshot(step), f"ckpt_{turn % 2}.pt")


def resume(path):
    return Learner().restore(path or max(Path().glob("ckpt_?.pt"), key=lambda name: name.stat().st_mtime_ns))
