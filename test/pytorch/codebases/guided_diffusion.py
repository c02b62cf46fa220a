"""guided-diffusion resumes from a named model file, and silently starts afresh any average or optimizer it lacks."""
import copy

import torch

from common import Disk, Stack, files_of, follow, train

SOURCE = "openai/guided-diffusion, guided_diffusion/train_util.py"
RATES = (0.999, 0.9999)


def parts(step):
    return [f"model{step:06}.pt", *(f"ema_{rate}_{step:06}.pt" for rate in RATES), f"opt{step:06}.pt"]


def resumable(step):
    # Given an average's name, the job would load it and count from step 0.
    return [name for name in parts(step) if not name.startswith("ema")]


def cases():
    disk = Disk()
    model = Stack("time_embed.0", "time_embed.2", "input_blocks.1.0.emb_layers.1", "out.2")
    averages = [copy.deepcopy(model) for _ in RATES]
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, weight_decay=0.0)

    disk.log("progress.csv", "loss,samples,step")
    for step in range(401):  # counted from 0, so the optimizer's count is one more than the name's
        loss = train(model, optimizer)
        for average, rate in zip(averages, RATES):
            follow(average, model, rate)
        if step % 100 == 0:
            disk.wait(50)
            disk.log("progress.csv", f"{loss},{(step + 1) * 32},{step}")
            for path, rate, network in zip(parts(step), (0, *RATES), (model, *averages)):
                disk.log("log.txt", f"saving model {rate}...")
                disk.save(path, network.state_dict(), seconds=3, through_handle=True)
            disk.save(parts(step)[-1], optimizer.state_dict(), seconds=6, through_handle=True)

    yield disk.healthy(
        "guided-diffusion: bare state dicts of the model, two averages with their rate in the name, and the optimizer.",
        latest=resumable(400),
        must_go=files_of(parts, (0, 100, 200, 300)),
    )
    yield disk.killed(
        "guided-diffusion was killed in the second average, before it began the optimizer's file.",
        parts(400)[2],
        0.55,
        latest=resumable(300),
        may_flag=parts(400),
        after_fix=[{"gone": parts(400)[:3]}],
        may_go=files_of(parts, (0, 100, 200, 400)),
    )
