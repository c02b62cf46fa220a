"""Orbax writing each step under its final name, and marking it with commit_success.txt."""
from pathlib import Path

import numpy
import orbax.checkpoint as ocp
from orbax.checkpoint.path import atomicity

FLOOR, LAST = 200, 300


def open_manager():
    options = ocp.CheckpointManagerOptions(temporary_path_class=atomicity.CommitFileTemporaryPath)
    return ocp.CheckpointManager(Path.cwd(), options=options)


def state(step):
    return {"kernel": numpy.random.default_rng(step).random(2000), "step": numpy.array(step)}


def train(last_save_begins):
    with open_manager() as manager:
        for step in (100, FLOOR, LAST):
            if step == LAST:
                last_save_begins()
            manager.save(step, args=ocp.args.StandardSave(state(step)))
            manager.wait_until_finished()


def resume(path):
    manager = open_manager()
    step = int(Path(path).name) if path else manager.latest_step()
    return int(manager.restore(step, args=ocp.args.StandardRestore(state(0)))["step"])
