"""Each rank has a folder inside the step's. An empty marker is written last, and a restart insists on it."""
import shutil
from pathlib import Path

import torch
from learner import FLOOR, LAST, Learner, saved_steps

FOLDER = "snapshots"
RANKS = 3


def train(last_save_begins):
    for step in saved_steps(last_save_begins):
        folder = Path(FOLDER, f"it{step:07}")
        for rank in range(RANKS):
            (folder / f"worker{rank}").mkdir(parents=True)
            torch.save(Learner().snapshot(step), folder / f"worker{rank}" / "shard.bin")
        (folder / "_SUCCESS").touch()
    shutil.rmtree(min(Path(FOLDER).iterdir()))


def resume(path):
    folder = Path(path or max(Path(FOLDER).glob("it*")))
    (folder / "_SUCCESS").read_bytes()
    return min(Learner().restore(folder / f"worker{rank}" / "shard.bin") for rank in range(RANKS))
