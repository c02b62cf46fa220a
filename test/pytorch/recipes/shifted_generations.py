"""As logrotate does it: state.pt becomes state.pt.1, which becomes state.pt.2. A restart takes the first that exists."""
from pathlib import Path

import torch
from learner import FLOOR, LAST, Learner, saved_steps

GENERATIONS = [Path("state.pt"), Path("state.pt.1"), Path("state.pt.2")]


def train(last_save_begins):
    for step in saved_steps(last_save_begins):
        for newer, older in reversed(list(zip(GENERATIONS, GENERATIONS[1:]))):
            if newer.exists():
                newer.rename(older)
        torch.save(Learner().snapshot(step), GENERATIONS[0])


def resume(path):
    return Learner().restore(path or next(name for name in GENERATIONS if name.exists()))
