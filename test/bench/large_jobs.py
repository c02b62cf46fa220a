"""large_jobs.py WHAT FOLDER [NUMBER...]: benchmark trees that take PyTorch to write, and the peers for them."""
import io
import os
import pickle
import shutil
import sys
import uuid
from pathlib import Path

import torch
from torch.distributed.checkpoint.filesystem import _StorageInfo
from torch.distributed.checkpoint.metadata import (
    ChunkStorageMetadata,
    Metadata,
    MetadataIndex,
    StorageMeta,
    TensorProperties,
    TensorStorageMetadata,
)

TENSORS = 100
WIDTH = 4


def write_distributed_save(folder, ranks):
    """Its keys, its path and the lengths of its values are its own, so no two saves have the same metadata."""
    step = int(folder.name.split("_")[1])
    value = io.BytesIO()
    torch.save(torch.ones(WIDTH + step // 100), value)
    length = value.tell()
    weights = [f"blocks.{index + step}.weight" for index in range(TENSORS // 2)]
    keys = [key for name in weights for key in (f"model.{name}", f"optimizer.state.{name}.exp_avg")]
    chunks = lambda: [ChunkStorageMetadata(torch.Size([rank * WIDTH]), torch.Size([WIDTH])) for rank in range(ranks)]
    state = {key: TensorStorageMetadata(TensorProperties(torch.float32), torch.Size([ranks * WIDTH]), chunks()) for key in keys}
    places = {
        MetadataIndex(key, [rank * WIDTH], rank): _StorageInfo(f"__{rank}_0.distcp", index * length, length)
        for rank in range(ranks)
        for index, key in enumerate(keys)
    }
    about = StorageMeta(checkpoint_id=folder.name, save_id=str(uuid.uuid4()))
    folder.mkdir()
    (folder / ".metadata").write_bytes(pickle.dumps(Metadata(state, storage_data=places, storage_meta=about)))
    (folder / "__0_0.distcp").write_bytes(value.getvalue() * TENSORS)


def ranks(root, count, saves, different):
    """Only the last `different` saves are written afresh, since a large one takes half a minute. The others are copies."""
    folders = [root / f"step_{100 * save}" for save in range(saves, 0, -1)]
    for index, folder in enumerate(folders):
        if index < different:
            write_distributed_save(folder, count)
        else:
            folder.mkdir()
            os.link(folders[0] / ".metadata", folder / ".metadata")
            shutil.copyfile(folders[0] / "__0_0.distcp", folder / "__0_0.distcp")
        for rank in range(1, count):
            os.link(folder / "__0_0.distcp", folder / f"__{rank}_0.distcp")


def lightning(root, saves, has_own_paths):
    weights = {f"blocks.{index}.weight": torch.ones(2) for index in range(TENSORS)}
    moments = {index: {"exp_avg": torch.ones(2), "exp_avg_sq": torch.ones(2)} for index in range(TENSORS)}
    for save in range(saves):
        epoch, folder = save % 20, root / f"version_{save // 20}" / "checkpoints"
        path = folder / f"epoch={epoch}-step={50 * epoch + 50}.ckpt"
        best = f"/runs/{path.relative_to(root)}" if has_own_paths else "/runs/best.ckpt"
        callback = {"best_model_path": best, "best_k_models": {best: torch.tensor(1.0)}}
        state = {
            "epoch": epoch,
            "global_step": 50 * epoch + 50 if has_own_paths else 50,
            "pytorch-lightning_version": "2.6.0",
            "state_dict": weights,
            "callbacks": {"ModelCheckpoint": callback},
            "optimizer_states": [{"state": moments, "param_groups": [{}]}],
        }
        folder.mkdir(parents=True, exist_ok=True)
        torch.save(state, path)


def dataset(root, samples):
    kinds = 200
    for index in range(samples):
        if index < kinds:
            torch.save({"x": torch.ones(1 + index), "label": index}, root / f"data_{index}.pt")
        else:
            os.link(root / f"data_{index % kinds}.pt", root / f"data_{index}.pt")


def diverging(root, saves):
    """Saves of 1 GB with 400 tensors, which blow up two thirds of the way. They are sparse but for the start of each matrix."""
    names = [f"layers.{index}.weight" for index in range(100)]
    model = {name: torch.empty(912, 912) for name in names}
    state = {index: {"step": torch.tensor(0.0), "exp_avg": torch.empty(912, 912), "exp_avg_sq": torch.empty(912, 912)} for index in range(100)}
    start, drift = torch.randn(2, 1024) / 50
    for save in range(1, saves + 1):
        path, step, size = root / f"step_{100 * save}.pt", 100 * save, 1 if 3 * save <= 2 * saves else 1e4
        with torch.serialization.skip_data():
            optimizer = {"state": state, "param_groups": [{"lr": 1e-3, "params": list(state)}]}
            torch.save({"step": step, "loss": size / save, "model": model, "optimizer": optimizer}, path)
        reader = torch._C.PyTorchFileReader(str(path))
        weights = size * (start + drift * save / saves)
        with path.open("r+b") as file:
            for key, values in [(0, weights), (99, weights), (100, torch.tensor(float(step)))]:
                file.seek(reader.get_record_offset(f"data/{key}"))
                file.write(values.numpy().tobytes())


def course(root, every):
    """The peer: it reads the same figures and the same few weights from each save, or from one in `every`."""
    for path in sorted(root.glob("*.pt"))[::every]:
        save = torch.load(path, mmap=True)
        first, *_, last = save["model"].values()
        size = torch.cat([first.flatten()[:1024], last.flatten()[:1024]]).norm()
        print(save["step"], save["loss"], save["optimizer"]["state"][0]["step"], size)


def unpickle(root, saves):
    """The peer: it loads the metadata of the last saves, and sees that each shard is long enough."""
    for path in sorted(root.glob("*/.metadata"))[-saves:]:
        needed = {}
        with path.open("rb") as file:
            for info in pickle.load(file).storage_data.values():
                needed[info.relative_path] = max(needed.get(info.relative_path, 0), info.offset + info.length)
        for name, size in needed.items():
            assert os.path.getsize(path.parent / name) >= size


def large_saves(root):
    """Two saves of 5 GB: 100 matrices with Adam's state, from a model that DataParallel wrapped."""
    for step in (100, 200):
        model = {f"module.layers.{index}.weight": torch.randn(2048, 2048) for index in range(100)}
        slots = lambda one: {"step": torch.tensor(float(step)), "exp_avg": one / 2, "exp_avg_sq": one * one}
        optimizer = {"state": dict(enumerate(map(slots, model.values()))), "param_groups": [{"lr": 1 / step}]}
        torch.save({"step": step, "model": model, "optimizer": optimizer}, root / f"step_{step}.pt")


def look(root, *steps):
    """The peer: it lists one save, or compares two by the same sample of their weights as we do."""
    saves = [torch.load(root / f"step_{step}.pt", mmap=True) for step in steps]
    for save in saves:
        print(save["step"], save["optimizer"]["param_groups"], {key: one.shape for key, one in save["model"].items()})
    for key in list(saves[0]["model"])[::4] if len(saves) > 1 else []:
        print(torch.dist(*(save["model"][key].flatten()[:1024] for save in saves)))


if __name__ == "__main__":
    what, folder, *numbers = sys.argv[1:]
    works = {work.__name__: work for work in (ranks, lightning, dataset, diverging, course, unpickle, large_saves, look)}
    works[what](Path(folder), *map(int, numbers))
