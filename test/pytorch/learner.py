"""What the save loops share: a small network with its optimizer, and the steps at which they save."""
import torch

SAVED_STEPS = (800, 900, 1000)
FLOOR, LAST = SAVED_STEPS[-2:]


class Learner:
    def __init__(self):
        self.model = torch.nn.GRUCell(12, 24)
        self.optimizer = torch.optim.Adam(self.model.parameters())
        self.model(torch.ones(2, 12)).sum().backward()
        self.optimizer.step()

    def snapshot(self, step):
        return {"global_step": step, "state_dict": self.model.state_dict(), "optimizer": self.optimizer.state_dict()}

    def restore(self, path):
        snapshot = torch.load(path)
        self.model.load_state_dict(snapshot["state_dict"])
        self.optimizer.load_state_dict(snapshot["optimizer"])
        return snapshot["global_step"]


def saved_steps(last_save_begins):
    for step in SAVED_STEPS:
        if step == LAST:
            last_save_begins()
        yield step
