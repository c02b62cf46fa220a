"""One name is overwritten in place, and then copied to a numbered name and to the best model's."""
import shutil

import torch
from learner import FLOOR, LAST, Learner, saved_steps

NAME = "checkpoint.pth.tar"


def train(last_save_begins):
    for step in saved_steps(last_save_begins):
        torch.save(Learner().snapshot(step), NAME)
        shutil.copyfile(NAME, f"checkpoint_{step:06}.pth.tar")
        shutil.copyfile(NAME, "model_best.pth.tar")


def resume(path):
    return Learner().restore(path or NAME)
