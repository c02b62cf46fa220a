"""EDM pickles its averaged network often and dumps its state seldom. A resume needs both files of one number."""
import json
import pickle
import sys
import types

import torch

from common import WIDTH, Disk, follow, train

SOURCE = "NVlabs/edm, training/training_loop.py, train.py and torch_utils/persistence.py"
BATCH, STEPS_PER_TICK, SNAP_TICKS, DUMP_TICKS = 512, 20, 2, 4  # a tick of 10 kimg takes 20 such batches


def _reconstruct_persistent_obj(meta):
    raise NotImplementedError("only its name is needed")


# EDM's pickles name this function in place of each class, and pickle insists on finding it under that name.
_reconstruct_persistent_obj.__module__ = "torch_utils.persistence"
sys.modules["torch_utils"] = types.ModuleType("torch_utils")
sys.modules["torch_utils.persistence"] = sys.modules[__name__]


class Persistent:
    def __reduce__(self):
        source = "# The source of the class's module goes here.\n" * 200
        meta = {"type": "class", "version": 6, "module_src": source, "class_name": type(self).__name__}
        return _reconstruct_persistent_obj, ({**meta, "state": dict(vars(self))},)


class Linear(Persistent, torch.nn.Linear):
    pass


class SongUNet(Persistent, torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.map_layer0 = Linear(WIDTH, 48)
        self.map_layer1 = Linear(48, 48)
        self.dec = torch.nn.ModuleDict({"32x32_aux_conv": Linear(48, WIDTH)})

    def forward(self, x):
        return self.dec["32x32_aux_conv"](self.map_layer1(self.map_layer0(x).tanh()).tanh())


class EDMPrecond(Persistent, torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.sigma_data = 0.5
        self.model = SongUNet()


class EDMLoss(Persistent):
    def __init__(self):
        self.sigma_data = 0.5


def images(tick):
    return BATCH * (1 + tick * STEPS_PER_TICK)  # tick 0 ends after one batch


def snapshot(tick):
    return f"network-snapshot-{images(tick) // 1000:06}.pkl"


def dump(tick):
    return f"training-state-{images(tick) // 1000:06}.pt"


def cases():
    disk = Disk()
    net, ema = EDMPrecond(), EDMPrecond().eval().requires_grad_(False)
    ema.load_state_dict(net.state_dict())
    optimizer = torch.optim.Adam(net.parameters(), lr=5e-4)
    dataset = {"path": "datasets/cifar10-32x32.zip", "resolution": 32}
    ticks = {"kimg_per_tick": 10, "snapshot_ticks": SNAP_TICKS, "state_dump_ticks": DUMP_TICKS}

    disk.json("training_options.json", {"dataset_kwargs": dataset, "total_kimg": 200000, "batch_size": BATCH, **ticks})
    for tick in range(15):
        loss = train(net.model, optimizer, STEPS_PER_TICK if tick else 1, lambda: follow(ema, net, 0.9))
        disk.wait(9)
        disk.log("log.txt", f"tick {tick:<5} kimg {images(tick) / 1000:.1f}")
        if tick % SNAP_TICKS == 0:
            content = {"ema": ema, "loss_fn": EDMLoss(), "augment_pipe": None, "dataset_kwargs": dataset}
            disk.write(snapshot(tick), pickle.dumps(content, protocol=4), seconds=2)
        if tick and tick % DUMP_TICKS == 0:
            disk.save(dump(tick), {"net": net, "optimizer_state": optimizer.state_dict()}, seconds=4)
        disk.log("stats.jsonl", json.dumps({"Loss/loss": {"mean": loss}, "Progress/tick": {"mean": tick}}))

    # The snapshot of tick 12 is not the newest, but the newest dump cannot be resumed without it.
    old = [dump(4), dump(8), *map(snapshot, range(0, 12, SNAP_TICKS))]
    yield disk.healthy(
        "EDM: pickled snapshots of the averaged network, a state dump beside every second one, and a lone one last.",
        latest=[dump(12)],
        must_go=old,
    )
    yield disk.killed(
        "EDM was killed while it pickled a snapshot that has no state dump.",
        snapshot(14),
        0.7,
        latest=[dump(12)],
        after_fix=[{"gone": [snapshot(14)]}, {}],  # no resume would pick a lone snapshot
        may_go=[*old, snapshot(14)],
    )
