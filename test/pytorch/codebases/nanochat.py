"""nanochat resumes from a step's model, its JSON record and an optimizer shard for each rank. It needs them all."""
import torch

from common import Disk, Stack, files_of, stacked, train, validate

SOURCE = "karpathy/nanochat, nanochat/checkpoint_manager.py, nanochat/optim.py and scripts/base_train.py"


def model_file(step):
    return f"model_{step:06}.pt"


def meta_file(step):
    return f"meta_{step:06}.json"


def shard_file(step, rank):
    return f"optim_{step:06}_rank{rank}.pt"


def tensor_files(step):
    return [model_file(step), shard_file(step, 0), shard_file(step, 1)]


def parts(step):
    return [*tensor_files(step), meta_file(step)]


def shard(optimizer, step, rank):
    """Adam's moments in MuonAdamW's layout: a rank has half of each embedding and of the stacked matrices."""
    embedding, *matrices, head = optimizer.param_groups[0]["params"]

    def half(tensor):
        return tensor.chunk(2)[rank].clone()

    state = {
        index: {"step": step, **{key: half(optimizer.state[parameter][key]) for key in ("exp_avg", "exp_avg_sq")}}
        for index, parameter in enumerate((head, embedding))
    }
    state[2] = {
        "momentum_buffer": half(stacked(optimizer, matrices, "exp_avg")),
        "second_momentum_buffer": half(stacked(optimizer, matrices, "exp_avg_sq").mean(-1, keepdim=True)),
    }
    rates = {"lr": 5e-4, "initial_lr": 5e-4, "weight_decay": 0.0}
    groups = [{"kind": "adamw", **rates, "betas": (0.8, 0.96), "eps": 1e-10, "params": [index]} for index in (0, 1)]
    groups.append({"kind": "muon", **rates, "momentum": 0.95, "ns_steps": 5, "beta2": 0.9, "params": [2, 3, 4, 5]})
    return {"state": state, "param_groups": groups}


def cases():
    disk = Disk()
    attention = [f"transformer.h.0.attn.c_{name}" for name in ("q", "k", "v", "proj")]
    model = Stack("transformer.wte", *attention, "lm_head", bias=False)
    optimizer = torch.optim.Adam(model.parameters(), lr=5e-4)

    for step in (100, 200, 300, 400):
        loss, score = train(model, optimizer, 100), validate(model)
        disk.wait(20)
        # Rank 1 has only its shard to write, so it finishes while rank 0 is still at the model.
        disk.save(shard_file(step, 1), shard(optimizer, step, 1))
        disk.save(model_file(step), model.state_dict(), seconds=1)
        meta = {
            "step": step,
            "val_bpb": score,
            "model_config": {"sequence_len": 2048, "vocab_size": 32, "n_layer": 1, "n_embd": 32},
            "user_config": {"num_iterations": 2000, "save_every": 100, "resume_from_step": -1},
            "device_batch_size": 32,
            "max_seq_len": 2048,
            "total_batch_size": 524288,
            "dataloader_state_dict": {"pq_idx": step // 100, "rg_idx": 4, "epoch": 1},
            "loop_state": {"min_val_bpb": score, "smooth_train_loss": loss, "total_training_time": disk.now},
        }
        disk.json(meta_file(step), meta)
        disk.save(shard_file(step, 0), shard(optimizer, step, 0))

    # The contract lets a JSON file count as a part of its save or as no checkpoint, so an old one may go or stay.
    yield disk.healthy(
        "nanochat on two ranks: for each step a bare model, a JSON record and two optimizer shards, in one folder.",
        latest=tensor_files(400),
        must_go=files_of(tensor_files, (100, 200, 300)),
        may_go=map(meta_file, (100, 200, 300)),
    )
    written = [model_file(400), shard_file(400, 1)]
    yield disk.killed(
        "nanochat was killed with its JSON record open and empty. Every tensor file is whole, but rank 0 has no shard.",
        meta_file(400),
        0,
        status=["torn", "ignored"],
        latest=tensor_files(300),
        may_flag=parts(400),
        after_fix=[{"gone": [*written, meta_file(400)]}, {"gone": written}],
        may_go=files_of(parts, (100, 200, 400)),
    )
