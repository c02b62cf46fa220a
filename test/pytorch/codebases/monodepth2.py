"""monodepth2 loads a folder of four networks. Without adam.pth it goes on, with a fresh optimizer."""
import torch

from common import Disk, Stack, train

SOURCE = "nianticlabs/monodepth2, trainer.py and options.py"


def folder(epoch):
    return f"models/weights_{epoch}"


def cases():
    disk = Disk()
    networks = {
        "encoder": Stack("encoder.conv1", "encoder.layer1.0.conv1"),
        "depth": Stack("decoder.0.conv.conv", "decoder.1.conv.conv", hidden=24),
        "pose_encoder": Stack("encoder.conv1", "encoder.layer1.0.conv1", hidden=40),
        "pose": Stack("net.0", "net.1", hidden=28),
    }
    encoder, depth, pose_encoder, pose = networks.values()
    optimizer = torch.optim.Adam([p for network in networks.values() for p in network.parameters()], lr=3e-4)
    optimizer.param_groups[0]["initial_lr"] = 3e-4  # left by the scheduler, whose own state is not saved
    sizes = {"height": 192, "width": 640, "use_stereo": False}

    disk.json("models/opt.json", {"model_name": "mono_model", "num_epochs": 20, "load_weights_folder": None, **sizes})
    for epoch in range(4):
        train(lambda x: depth(encoder(x)) + pose(pose_encoder(x)), optimizer, 80)
        disk.wait(40)
        for name, network in networks.items():
            state = network.state_dict()
            if name == "encoder":
                state.update(sizes)  # plain numbers among the tensors
            disk.save(f"{folder(epoch)}/{name}.pth", state, seconds=1)
        disk.save(f"{folder(epoch)}/adam.pth", optimizer.state_dict())

    yield disk.healthy(
        "monodepth2: a folder for each epoch, with four networks and the one optimizer that they share.",
        latest=[folder(3)],
        must_go=map(folder, (0, 1, 2)),
    )
    yield disk.killed(
        "monodepth2 was killed late in adam.pth, the last file of its folder.",
        f"{folder(3)}/adam.pth",
        0.85,
        latest=[folder(2)],
        may_flag=[folder(3)],
        after_fix=[{"gone": [folder(3)]}],
        may_go=map(folder, (0, 1, 3)),
    )
