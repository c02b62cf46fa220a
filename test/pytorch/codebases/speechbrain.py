"""SpeechBrain resumes from the newest folder that has a CKPT.yaml, and writes that file first, not last."""
import time

import torch

from common import WIDTH, Disk, Stack, train, validate

SOURCE = "speechbrain/speechbrain, speechbrain/utils/checkpoints.py, speechbrain/core.py and templates/speaker_id"
STARTED = 1741075200
STEPS_PER_EPOCH = 60
NUM_TO_KEEP = 3  # the template keeps one, which would leave nothing to prune


def yaml(values):
    return "".join(f"{key}: {value}\n" for key, value in sorted(values.items()))


def cases():
    disk = Disk()
    embedder, classifier = Stack("blocks.0.conv", "blocks.3.conv", hidden=48), Stack("DNN.block_0.linear.w", "out.w")
    network = torch.nn.Sequential(embedder, classifier)
    optimizer = torch.optim.Adam(network.parameters(), lr=1e-3)
    folders, errors = [], []

    disk.write("hyperparams.yaml", yaml({"number_of_epochs": 35, "lr_start": 0.001, "ckpt_interval_minutes": 15}))
    disk.write("save/label_encoder.txt", "'163' => 0\n'7367' => 1\n")
    for epoch in range(1, 6):
        loss, error = train(network, optimizer, STEPS_PER_EPOCH), validate(network)
        disk.wait(12)  # too short an epoch for a save within it
        disk.log("train_log.txt", f"Epoch: {epoch}, lr: 1.00e-03 - train loss: {loss:.2e} - valid error: {error:.2e}")
        now, steps = STARTED + disk.now, epoch * STEPS_PER_EPOCH
        folder = time.strftime("save/CKPT+%Y-%m-%d+%H-%M-%S+00", time.gmtime(now))
        meta = {"unixtime": now, "end-of-epoch": "true", "loss": error, "error": error}
        disk.write(f"{folder}/CKPT.yaml", f"# yamllint disable\n{yaml(meta)}")
        disk.save(f"{folder}/embedding_model.ckpt", embedder.state_dict())
        disk.save(f"{folder}/classifier.ckpt", classifier.state_dict(), seconds=0.5)
        statistics = {"count": steps, "glob_mean": torch.zeros(WIDTH), "glob_std": torch.ones(WIDTH)}
        disk.save(f"{folder}/normalizer.ckpt", statistics, seconds=0.1)
        # These three are plain text, in spite of their extension.
        disk.write(f"{folder}/counter.ckpt", str(epoch))
        disk.write(f"{folder}/brain.ckpt", yaml({"step": 0, "avg_train_loss": 0.0, "optimizer_step": steps}))
        disk.write(f"{folder}/dataloader-TRAIN.ckpt", str(STEPS_PER_EPOCH))
        disk.save(f"{folder}/optimizer.ckpt", optimizer.state_dict(), seconds=3)
        # The best are kept as well as the newest; while the error falls they are the same.
        assert all(error < earlier for earlier in errors)
        folders.append(folder)
        errors.append(error)
        if len(folders) > NUM_TO_KEEP:
            disk.remove(folders[-NUM_TO_KEEP - 1])

    yield disk.healthy(
        "SpeechBrain: folders named for the time, with a .ckpt file for each object. Three of those are plain text.",
        latest=[folders[4]],
        must_go=folders[2:4],
    )
    yield disk.killed(
        "SpeechBrain was killed early in its first tensor file. Each restart picks that folder, by its CKPT.yaml.",
        f"{folders[4]}/embedding_model.ckpt",
        0.15,
        latest=[folders[3]],
        may_flag=[folders[4]],
        after_fix=[{"gone": [folders[4]]}],
        may_go=[*folders[1:3], folders[4]],
    )
