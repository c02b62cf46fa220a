"""Each save is a folder of safetensors, a pickle and YAML. A link is removed and made again to name the newest."""
import pickle
from pathlib import Path

from learner import FLOOR, LAST, Learner, saved_steps
from safetensors.torch import load_file, save

LINK = Path("latest")


def train(last_save_begins):
    for step in saved_steps(last_save_begins):
        learner, folder = Learner(), Path(f"update-{step}")
        (folder / "policy").mkdir(parents=True)
        (folder / "policy" / "params.safetensors").write_bytes(save(learner.model.state_dict()))
        (folder / "adam.pkl").write_bytes(pickle.dumps(learner.optimizer.state_dict()))
        (folder / "progress.yaml").write_text(f"update: {step}\n")
        LINK.unlink(missing_ok=True)
        LINK.symlink_to(folder)


def resume(path):
    highest = max(Path().glob("update-*"), key=lambda folder: int(folder.name.split("-")[1]))
    folder = Path(path) if path else LINK if LINK.exists() else highest
    learner = Learner()
    learner.model.load_state_dict(load_file(folder / "policy" / "params.safetensors"))
    learner.optimizer.load_state_dict(pickle.loads((folder / "adam.pkl").read_bytes()))
    return int((folder / "progress.yaml").read_text().split(":")[1])
