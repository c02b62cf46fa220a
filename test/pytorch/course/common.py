"""What the scenarios share: their register, a model that really learns, and a clock that puts half an hour between saves."""
import os
import time

import torch
from torch import nn

SCENARIOS = {}


def scenario(*events, sound=None):
    """Registers a training, with the kinds of event that it must show and, if it diverges, its last sound save."""

    def register(train):
        SCENARIOS[f"{train.__module__}-{train.__name__}"] = (train, list(events), sound)
        return train

    return register


class Clock:
    """Dates whatever has been written since the last look, as if the training had taken hours."""

    def __init__(self, folder):
        self.folder = folder
        self.now = time.time() - 30 * 86400

    def look(self):
        paths = [path for path in self.folder.rglob("*") if path.lstat().st_mtime > time.time() - 86400]
        if paths:
            self.now += 1800
        for path in paths:
            os.utime(path, (self.now, self.now), follow_symlinks=False)


class Net(nn.Module):
    def __init__(self, width=48):
        super().__init__()
        self.first, self.middle, self.head = nn.Linear(32, width), nn.Linear(width, width), nn.Linear(width, 24)

    def forward(self, x):
        return self.head(torch.relu(self.middle(torch.relu(self.first(x)))))


TEACHER = torch.randn(32, 24, generator=torch.Generator().manual_seed(7)) / 4


def batch(size=32):
    x = torch.randn(size, 32)
    return x, torch.tanh(x @ TEACHER)


def loss_of(model):
    x, y = batch()
    return nn.functional.mse_loss(model(x), y)
