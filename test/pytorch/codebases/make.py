"""Writes a healthy and a killed corpus case for each of ten public training codebases.

    python make.py OUT_DIR

Each module trains a tiny network and saves it with the file names, keys and order of writes of one codebase. The
expectations are model-labelled, from the contract and from that codebase's resume code. They are a held-out check,
so never adjust one to what the product answers.
"""
import importlib
import sys
from pathlib import Path

import torch

CODEBASES = "deepsdf dino edm guided_diffusion icefall kair monodepth2 nanochat speechbrain td3".split()


def main(out):
    torch.set_num_threads(1)
    for seed, name in enumerate(CODEBASES):
        torch.manual_seed(seed)
        module = importlib.import_module(name)
        oracle = f"Model-labelled after reading {module.SOURCE}; the codebase itself was not run."
        for kind, case in zip(("healthy", "killed"), module.cases(), strict=True):
            case.write(out / f"{name.replace('_', '-')}-{kind}", oracle)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: make.py OUT_DIR")
    main(Path(sys.argv[1]))
