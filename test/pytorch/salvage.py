"""Holds `ckpt-triage salvage` to PyTorch's own loader, and resumes real training from its result."""
import argparse
import math
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import torch
from safetensors.torch import load_file

PROJECT = Path(__file__).resolve().parents[2]
FILES = PROJECT / "test" / "fixtures" / "files"
sys.path.insert(0, str(FILES.parent))
from training import Run  # noqa: E402


def flatten(value, name=()):
    if isinstance(value, (dict, list, tuple)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flatten(item, (*name, key))
    else:
        yield name, value


class Salvage(unittest.TestCase):
    def salvage(self, content, suffix=".pt"):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        torn, out = folder / f"torn{suffix}", folder / f"out{suffix}"
        torn.write_bytes(content)
        subprocess.run(["node", PROJECT / "dist" / "cli.js", "salvage", torn, "--out", out], check=True, capture_output=True)
        return out

    def assert_part_of(self, found, original):
        found, original = ({tuple(map(str, name)): value for name, value in flatten(one)} for one in (found, original))
        for name, value in original.items():
            if not isinstance(value, torch.Tensor):
                self.assertEqual(found[name], value)
            elif found.get(name) is not None:
                torch.testing.assert_close(found[name], value, rtol=0, atol=0)
        self.assertLessEqual(found.keys(), original.keys())
        self.assertTrue(any(isinstance(value, torch.Tensor) for value in found.values()))

    def test_cut_files_load_with_their_keys_and_values(self):
        for name, safely in (("step_200.pt", True), ("odd.pt", True), ("protocol4.pt", False)):
            content = (FILES / name).read_bytes()
            for share in (0.5, 0.6, 0.7, 0.99):
                with self.subTest(name=name, share=share), torch.serialization.safe_globals([argparse.Namespace]):
                    out = self.salvage(content[: int(len(content) * share)])
                    original = torch.load(FILES / name, weights_only=safely)
                    self.assert_part_of(torch.load(out, weights_only=safely, mmap=True), original)

    def test_losing_the_first_tensor_keeps_the_classes_that_it_defined(self):
        content = bytearray((FILES / "step_200.pt").read_bytes())
        original = torch.load(FILES / "step_200.pt")
        content[content.index(original["model"]["0.weight"].numpy().tobytes())] ^= 1
        found = torch.load(self.salvage(content), weights_only=True)
        self.assertEqual(list(found["model"]), ["0.bias", "2.weight", "2.bias"])
        self.assert_part_of(found, original)

    def test_safetensors(self):
        out = self.salvage((FILES / "model.safetensors").read_bytes()[:-100], ".safetensors")
        self.assert_part_of(load_file(out), load_file(FILES / "model.safetensors"))

    def test_training_goes_on_as_from_the_original(self):
        def next_losses(path):
            run, state = Run(), torch.load(path, weights_only=True)
            for part in ("model", "optimizer", "scheduler"):
                getattr(run, part).load_state_dict(state[part])
            run.step = state["step"]
            torch.manual_seed(1)
            return [run.train_to(step).loss for step in range(201, 206)]

        out = self.salvage((FILES / "step_200.pt").read_bytes()[:-700])
        self.assertEqual(next_losses(out), next_losses(FILES / "step_200.pt"))

    def test_the_optimizer_steps_whichever_of_its_tensors_the_file_was_cut_in(self):
        content = (FILES / "step_200.pt").read_bytes()
        for storage in range(4, 16):
            with self.subTest(storage=storage):
                out = self.salvage(content[: content.index(f"/data/{storage}FB".encode())])
                run, state = Run(), torch.load(out, weights_only=True)
                run.model.load_state_dict(state["model"])
                run.optimizer.load_state_dict(state["optimizer"])
                self.assertEqual(len([one for one in run.model.parameters() if run.optimizer.state[one]]), (storage - 4) // 3)
                self.assertTrue(math.isfinite(run.train_to(2).loss))


if __name__ == "__main__":
    unittest.main()
