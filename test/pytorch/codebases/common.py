"""What the codebases share: a tiny network, its task, and a journal of writes that can be stopped anywhere."""
import io
import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn

WIDTH = 32
NEWEST_AGE = 7500  # seconds, far beyond the quiet period


class Stack(nn.Module):
    """Linear layers under a codebase's own dotted names, from WIDTH features to WIDTH features."""

    def __init__(self, *names, hidden=WIDTH, bias=True):
        super().__init__()
        self.names = names
        sizes = [WIDTH, *[hidden] * (len(names) - 1), WIDTH]
        for name, inputs, outputs in zip(names, sizes, sizes[1:]):
            *parents, leaf = name.split(".")
            owner = self
            for parent in parents:
                if not hasattr(owner, parent):
                    owner.add_module(parent, nn.Module())
                owner = owner.get_submodule(parent)
            owner.add_module(leaf, nn.Linear(inputs, outputs, bias=bias))

    def forward(self, x):
        for name in self.names[:-1]:
            x = torch.tanh(self.get_submodule(name)(x))
        return self.get_submodule(self.names[-1])(x)


def loss_of(network, x):
    return nn.functional.mse_loss(network(x), torch.sin(x + x.roll(1, 1)))


def train(network, optimizer, steps=1, after_step=lambda: None):
    """Takes real optimizer steps, and returns their mean loss."""
    total = 0.0
    for _ in range(steps):
        optimizer.zero_grad()
        loss = loss_of(network, torch.randn(32, WIDTH))
        loss.backward()
        optimizer.step()
        after_step()
        total += loss.item()
    return total / steps


@torch.no_grad()
def validate(network):
    return loss_of(network, torch.randn(256, WIDTH, generator=torch.Generator().manual_seed(0))).item()


@torch.no_grad()
def follow(average, network, decay):
    for slow, fast in zip(average.parameters(), network.parameters(), strict=True):
        slow.lerp_(fast, 1 - decay)


def stacked(optimizer, parameters, moment):
    """One of Adam's moments for same-shaped parameters, as optimizers that batch them keep it."""
    return torch.stack([optimizer.state[parameter][moment] for parameter in parameters])


def files_of(save, steps):
    return [name for step in steps for name in save(step)]


class Disk:
    """A journal of a job's writes. Both cases replay it, so the killed tree is a state that the job passed through."""

    def __init__(self):
        self.now = 0.0
        self.journal = []  # (time, path, content); no content means that the path was deleted

    def wait(self, minutes):
        # Real gaps are never exactly equal.
        self.now += minutes * 60 + len(self.journal) * 7 % 23

    def write(self, path, content, seconds=0.1):
        self.now += seconds
        self.journal.append((self.now, path, content.encode() if isinstance(content, str) else content))

    def read(self, path):
        return next((content for _, name, content in reversed(self.journal) if name == path), b"")

    def log(self, path, line):
        self.write(path, self.read(path) + f"{line}\n".encode())

    def json(self, path, value):
        self.write(path, json.dumps(value, indent=2))

    def save(self, path, value, seconds=2, through_handle=False):
        # The folder inside the zip is named for the file, unless torch.save is given an open handle.
        if through_handle:
            handle = io.BytesIO()
            torch.save(value, handle)
            return self.write(path, handle.getvalue(), seconds)
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, Path(path).name)
            torch.save(value, file)
            self.write(path, file.read_bytes(), seconds)

    def remove(self, folder):
        for path in sorted({name for _, name, _ in self.journal if name.startswith(f"{folder}/")}):
            self.write(path, None, seconds=0)

    def healthy(self, about, *, latest, must_go=(), may_go=()):
        prune = {"mustGo": list(must_go), "mayGo": list(may_go)}
        return Case(self.journal, {"about": about, "status": {}, "latest": latest, "prune": prune})

    def killed(self, about, path, fraction, *, latest, after_fix, may_flag=(), may_go=(), status="torn"):
        """Stops the job when `fraction` of its last write to `path` is on disk. Any one of `after_fix` is right."""
        last = max(index for index, (_, name, _) in enumerate(self.journal) if name == path)
        time, _, content = self.journal[last]
        expected = {
            "about": about,
            "status": {path: status},
            "mayFlag": list(may_flag),
            "latest": latest,
            "afterFix": after_fix,
            # Pruning may decline to work on a damaged run, so only harm is judged.
            "prune": {"mustGo": [], "mayGo": list(may_go)},
        }
        return Case([*self.journal[:last], (time, path, content[: int(len(content) * fraction)])], expected)


@dataclass
class Case:
    journal: list
    expected: dict

    def write(self, folder, oracle):
        if folder.exists():
            shutil.rmtree(folder)
        end = self.journal[-1][0]
        ages = {}
        for path, (time, content) in sorted({path: (time, content) for time, path, content in self.journal}.items()):
            if content is not None:
                file = folder / "tree" / path
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
                ages[path] = round(NEWEST_AGE + end - time, 1)
        spec = {**self.expected, "oracle": oracle, "ages": ages}
        (folder / "case.json").write_text(json.dumps(spec, indent=2) + "\n")
