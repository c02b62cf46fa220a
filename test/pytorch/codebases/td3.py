"""TD3 overwrites four files that have no extension and no step. It loads all four, and keeps no older save."""
import io

import numpy
import torch

from common import Disk, Stack, train, validate

SOURCE = "sfujim/TD3, TD3.py and main.py"
NAME = "TD3_Hopper-v3_0"  # both numbers are decoys: a version and a seed
PARTS = [f"models/{NAME}_{part}" for part in ("critic", "critic_optimizer", "actor", "actor_optimizer")]


def cases():
    disk = Disk()
    actor = Stack("l1", "l2", "l3", hidden=40)
    critic = Stack("l1", "l2", "l3", "l4", "l5", "l6", hidden=40)
    actor_optimizer, critic_optimizer = (torch.optim.Adam(net.parameters(), lr=3e-4) for net in (actor, critic))
    returns = [-validate(actor)]

    for _ in range(3):
        train(critic, critic_optimizer, 100)
        train(actor, actor_optimizer, 50)  # the policy is updated at every second step, so the two counts differ
        returns.append(-validate(actor))
        disk.wait(6)
        array = io.BytesIO()
        numpy.save(array, returns)
        disk.write(f"results/{NAME}.npy", array.getvalue())
        for path, part in zip(PARTS, (critic, critic_optimizer, actor, actor_optimizer)):
            disk.save(path, part.state_dict(), seconds=0.5)

    yield disk.healthy("TD3: an actor, a critic and an optimizer for each, overwritten in place.", latest=PARTS)
    yield disk.killed(
        "TD3 was killed in its only actor. The critic is new and the actor's optimizer old, so nothing can be resumed.",
        PARTS[2],
        0.5,
        latest=[None],
        may_flag=PARTS,
        after_fix=[{}],
    )
