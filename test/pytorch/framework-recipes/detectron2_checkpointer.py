"""fvcore's checkpointers, which Detectron2 saves with; a restart passes resume=True."""
from fvcore.common.checkpoint import Checkpointer, PeriodicCheckpointer
from learner import Learner

FLOOR, LAST = 19, 29


def checkpointer():
    learner = Learner()
    return Checkpointer(learner.model, ".", optimizer=learner.optimizer)


def train(last_save_begins):
    periodic = PeriodicCheckpointer(checkpointer(), period=10, max_iter=1000, max_to_keep=2)
    for iteration in range(LAST + 1):
        if iteration == LAST:
            last_save_begins()
        periodic.step(iteration)


def resume(path):
    return checkpointer().resume_or_load(path or "", resume=not path).get("iteration", 0)
