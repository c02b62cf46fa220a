"""DeepSDF keeps a save's three parts under one name in sibling folders, and resumes only if their epochs agree."""
import torch

from common import WIDTH, Disk, Stack, files_of, train

SOURCE = "facebookresearch/DeepSDF, train_deep_sdf.py and deep_sdf/workspace.py"


def parts(label):
    return [f"{folder}/{label}.pth" for folder in ("ModelParameters", "OptimizerParameters", "LatentCodes")]


def cases():
    disk = Disk()
    decoder = Stack("module.lin0", "module.lin1", "module.lin2", hidden=40)
    codes = torch.nn.Embedding(32, WIDTH)
    torch.nn.init.normal_(codes.weight, std=WIDTH**-0.5)
    rates = [5e-4, 1e-3]
    optimizer = torch.optim.Adam([{"params": part.parameters(), "lr": lr} for part, lr in zip((decoder, codes), rates)])
    logs = {"loss": [], "learning_rate": [], "timing": [], "latent_magnitude": [], "param_magnitude": {}}

    def save(label, epoch):
        keys = ("model_state_dict", "optimizer_state_dict", "latent_codes")
        for path, key, part in zip(parts(label), keys, (decoder, optimizer, codes)):
            disk.save(path, {"epoch": epoch, key: part.state_dict()}, seconds=1)

    disk.json("specs.json", {"CodeLength": WIDTH, "NumEpochs": 2001, "SnapshotFrequency": 20, "LogFrequency": 10})
    for epoch in range(1, 71):
        logs["loss"] += [train(lambda x: decoder(x + codes.weight), optimizer) for _ in range(4)]
        logs["learning_rate"].append(list(rates))
        logs["timing"].append(120.0)
        logs["latent_magnitude"].append(codes.weight.detach().norm(dim=1).mean())
        for name, parameter in decoder.module.named_parameters():
            logs["param_magnitude"].setdefault(name, []).append(parameter.norm().item())
        disk.wait(2)
        if epoch % 20 == 0:
            save(epoch, epoch)
        if epoch % 10 == 0:
            save("latest", epoch)
            disk.save("Logs.pth", {"epoch": epoch, **logs}, seconds=0.2)

    yield disk.healthy(
        "DeepSDF: weights, optimizer and latent codes in sibling folders, and a Logs.pth that a resume also needs.",
        latest=parts("latest"),
        must_go=files_of(parts, (20, 40)),
        may_go=parts(60),
    )
    copies = list(zip(parts("latest"), parts(60)))
    yield disk.killed(
        "DeepSDF was killed in the optimizer's latest.pth: the latest weights are of epoch 70, the latest codes of 60.",
        parts("latest")[1],
        0.45,
        latest=parts(60),
        may_flag=parts("latest"),
        # The codes are still of epoch 60, so they may stay. Mending the optimizer alone would mix two epochs.
        # Doing nothing is right too: the other parts are whole, and what a restart loads is only guessed.
        after_fix=[
            {"copied": dict(copies)},
            {"copied": dict(copies[:2])},
            {"gone": parts("latest")},
            {"gone": parts("latest")[:2]},
            {},
        ],
        may_go=files_of(parts, (20, 40)),
    )
