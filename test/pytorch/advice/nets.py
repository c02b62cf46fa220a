"""The small networks that the jobs of these checks build."""
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, classes=5, layers=2):
        super().__init__()
        self.body = nn.Linear(6, 8)
        self.blocks = nn.ModuleList(nn.Sequential(nn.LayerNorm(8), nn.Linear(8, 8)) for _ in range(layers))
        self.head = nn.Linear(8, classes)

    def forward(self, x):
        x = self.body(x)
        for block in self.blocks:
            x = block(x)
        return self.head(x)


def compiled_by_layer(net):
    for at, block in enumerate(net.blocks):
        net.blocks[at] = torch.compile(block, backend="eager")
    return net


def tiny_gpt(tokens=24):
    from transformers import GPT2Config, GPT2LMHeadModel

    return GPT2LMHeadModel(GPT2Config(vocab_size=tokens, n_positions=8, n_embd=4, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0))


def trainer(model, folder, steps=4, **settings):
    from transformers import Trainer, TrainingArguments

    data = [{"input_ids": torch.arange(8), "labels": torch.arange(8)}] * 16
    quiet = {"report_to": [], "disable_tqdm": True, "use_cpu": True, "logging_strategy": "no"}
    return Trainer(model, TrainingArguments(str(folder), max_steps=steps, save_steps=2, **quiet, **settings), train_dataset=data)
