"""A GAN that writes four loose files at each save, and restarts from the highest generator."""
import re
from pathlib import Path

import torch
from learner import FLOOR, LAST, Learner, saved_steps

NETWORKS = ("netG", "netD")


def train(last_save_begins):
    for step in saved_steps(last_save_begins):
        for network in NETWORKS:
            learner = Learner()
            torch.save(learner.model.state_dict(), f"{network}_iter_{step}.pth")
            torch.save(learner.optimizer.state_dict(), f"optimizer{network[-1]}_iter_{step}.pth")
        torch.save(torch.rand(4, 3, 8, 8), f"fake_samples_iter_{step}.pt")


def resume(path):
    names = [Path(path)] if path else Path().glob("netG_iter_*.pth")
    step = max(int(re.search(r"\d+", name.name)[0]) for name in names)
    for network in NETWORKS:
        learner = Learner()
        learner.model.load_state_dict(torch.load(f"{network}_iter_{step}.pth"))
        learner.optimizer.load_state_dict(torch.load(f"optimizer{network[-1]}_iter_{step}.pth"))
    return step
