"""Holds `ckpt-triage export`, `show` and `diff` to PyTorch's and safetensors' own loaders."""
import argparse
import json
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy
import torch
from safetensors.torch import load_file, save_file

CLI = Path(__file__).resolve().parents[2] / "dist" / "cli.js"
TYPES = (
    "float64 float32 float16 bfloat16 int64 int32 int16 int8 uint8 uint16 uint32 uint64 bool complex64 "
    "float8_e4m3fn float8_e5m2"
).split()


def bits(tensor):
    in_order = tensor.detach().clone(memory_format=torch.contiguous_format).flatten()
    return tensor.dtype, tuple(tensor.shape), in_order.view(torch.uint8).numpy().tobytes()


def network():
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(6, 8), torch.nn.BatchNorm1d(8), torch.nn.Linear(8, 5))


def trained(model, named=False):
    optimizer = torch.optim.AdamW(model.named_parameters() if named else model.parameters())
    model(torch.randn(4, 6)).sum().backward()
    optimizer.step()
    return optimizer


class Export(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.count = 0

    def triage(self, *words):
        return subprocess.run(["node", CLI, *map(str, words)], capture_output=True, text=True)

    def saved(self, value, **options):
        self.count += 1
        path = self.folder / f"in{self.count}" / "last.pt"
        path.parent.mkdir()
        torch.save(value, path, **options)
        return path

    def export(self, source, suffix, *flags):
        self.count += 1
        out = self.folder / f"out{self.count}{suffix}"
        result = self.triage("export", source, "--out", out, *flags)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(self.triage("scan", out, "--deep").returncode, 0)
        self.out = out
        return load_file(out) if suffix == ".safetensors" else torch.load(out, mmap=True)

    def refusal(self, source, suffix, *flags):
        result = self.triage("export", source, "--out", self.folder / f"refused{suffix}", *flags)
        self.assertEqual((result.returncode, list(self.folder.glob("refused*"))), (1, []), result.stderr)
        return result.stderr

    def assert_same(self, found, wanted):
        self.assertEqual(sorted(found), sorted(wanted))
        for key, tensor in wanted.items():
            self.assertTrue(bits(found[key]) == bits(tensor), key)

    def test_every_type_goes_there_and_back(self):
        noise = lambda name: torch.randint(0, 2 if name == "bool" else 256, (3, 16), dtype=torch.uint8)  # noqa: E731
        state = {f"{name}.weight": noise(name).view(getattr(torch, name)) for name in TYPES}
        state |= {"one.weight": torch.tensor(2.5), "none.bias": torch.empty(0, 3), "größe.weight": torch.ones(3)}
        self.assert_same(self.export(self.saved(state), ".safetensors"), state)
        self.assert_same(self.export(self.out, ".pt"), state)

    def test_views_and_tied_weights(self):
        flat, large = torch.randn(120), torch.randn(3000, 3001)
        tied = flat.view(10, 12)
        state = {
            "embed.weight": tied,
            "head.weight": tied,
            "slice.weight": flat[7:31].view(4, 6),
            "turned.weight": tied.T,
            "strided.weight": flat.view(4, 5, 6)[1:, ::2, 1:5].permute(2, 0, 1),
            "expanded.weight": flat[:4].expand(3, 4),
            "large.weight": large.T,
        }
        source = self.saved({"model": state, "step": 3})
        self.assert_same(self.export(source, ".safetensors", "--weights"), state)
        found = self.export(source, ".pt", "--weights", "--rename", "embed=tokens")
        self.assert_same(found, {key.replace("embed", "tokens"): tensor for key, tensor in state.items()})
        self.assertEqual(found["tokens.weight"].data_ptr(), found["head.weight"].data_ptr())

    def test_a_rename_keeps_all_else_and_training_goes_on(self):
        model = torch.nn.DataParallel(network())
        optimizer = trained(model, named=True)
        weights = model.state_dict()
        rest = {"step": 7, "rate": 1.0, "seed": 2**63 + 1, "note": "x" * 9000, "args": argparse.Namespace(bias=True)}
        source = self.saved({"model": weights, "ema": dict(weights), "optimizer": optimizer.state_dict(), **rest})
        with torch.serialization.safe_globals([argparse.Namespace]):
            found = self.export(source, ".pt", "--rename", "module.=")
        self.assertEqual({key: (type(found[key]), found[key]) for key in rest}, {k: (type(v), v) for k, v in rest.items()})
        for key in ("model", "ema"):
            self.assert_same(found[key], model.module.state_dict())
        self.assertEqual(found["model"]._metadata["1"], {"version": 2})
        self.assertEqual(found["optimizer"]["param_groups"][0]["param_names"][0], "0.weight")
        again = network()
        again.load_state_dict(found["model"])
        trained(again).load_state_dict(found["optimizer"])
        back = self.export(self.out, ".pt", "--rename", "^=module.", "--drop", "args")
        self.assert_same(back["model"], weights)
        self.assertEqual(list(back["optimizer"]["state"][0]), ["step", "exp_avg", "exp_avg_sq"])

    def test_drops(self):
        model = network()
        source = self.saved({"model": model.state_dict(), "optimizer": trained(model).state_dict(), "config": {"bias": True}})
        for glob in ("optimizer", "optimizer.*", "optim*"):
            self.assertEqual(list(self.export(source, ".pt", "--drop", glob)), ["model", "config"])
            self.assertLess(self.out.stat().st_size, source.stat().st_size / 1.5)
        found = self.export(source, ".pt", "--drop", "*.bias", "--drop", "2.*")
        self.assertEqual([key for key in found["model"] if "running" not in key], ["0.weight", "1.weight", "1.num_batches_tracked"])
        self.assertEqual(found["config"], {"bias": True})

    def test_shards_with_an_index(self):
        state = network().state_dict()
        for stem, suffix, save in (("model", "safetensors", save_file), ("pytorch_model", "bin", torch.save)):
            folder = self.folder / suffix
            folder.mkdir()
            places = {key: f"{stem}-0000{1 + at % 2}-of-00002.{suffix}" for at, key in enumerate(state)}
            for name in set(places.values()):
                save({key: state[key] for key in state if places[key] == name}, folder / name)
            index = folder / f"{stem}.{suffix}.index.json"
            index.write_text(json.dumps({"weight_map": places}))
            for source, out in ((folder, ".pt"), (index, ".safetensors")):
                self.assert_same(self.export(source, out), state)
                self.assertEqual(self.triage("diff", source, self.out).stdout.count("ONLY IN"), 0)
            (folder / places["0.weight"]).unlink()
            for source in (folder, index):
                self.assertIn("00001", self.refusal(source, ".pt", "--weights"))

    def test_other_pickles(self):
        state = network().state_dict()
        old = self.saved({"state_dict": state, "epoch": 1}, _use_new_zipfile_serialization=False)
        self.assert_same(self.export(old, ".pt", "--weights"), state)
        newer = self.saved({"state_dict": state, "random": numpy.arange(9)}, pickle_protocol=4)
        self.assert_same(self.export(newer, ".pt", "--weights"), state)
        self.assertIn("NumPy", self.refusal(newer, ".safetensors"))

    def test_refusals(self):
        one, other = torch.ones(2, 2), torch.zeros(2, 2)
        twins = self.saved({"module.a.weight": one, "a.weight": other})
        self.assertIn("would both become a.weight", self.refusal(twins, ".pt", "--rename", "module.="))
        self.assert_same(self.export(twins, ".pt", "--rename", "module.=", "--drop", "a.*"), {"a.weight": one})
        pair = self.saved({"generator": {"a.weight": one}, "discriminator": {"b.weight": other}})
        self.assertIn("generator and discriminator", self.refusal(pair, ".pt", "--weights"))
        self.assert_same(self.export(pair, ".pt", "--weights", "--drop", "generator"), {"b.weight": other})
        for odd in (one.to_sparse(), torch.ones(2, 2, dtype=torch.complex64).conj()):
            source = self.saved({"a.weight": odd, "b.weight": one})
            self.assertIn("a.weight is no plain tensor", self.refusal(source, ".safetensors"))
            self.assertTrue(torch.equal(self.export(source, ".pt", "--drop", "b.*")["a.weight"].to_dense(), odd.to_dense()))

    def test_diff_goes_by_values(self):
        state = network().state_dict() | {"big.weight": torch.randn(80, 80)}
        source = self.saved(state)
        self.export(source, ".safetensors")
        turned = self.saved(state | {"big.weight": state["big.weight"].T.contiguous().T})
        self.assertEqual(self.triage("diff", source, turned).returncode, 0)
        self.assertEqual(self.triage("diff", source, self.out).returncode, 0)
        state["big.weight"][-1, -1] += 1
        save_file(state, self.folder / "changed.safetensors")
        result = self.triage("diff", self.out, self.folder / "changed.safetensors", "--json")
        self.assertEqual((result.returncode, json.loads(result.stdout)["changed"]), (1, ["big.weight"]))

    def test_show_has_a_distributed_checkpoints_values(self):
        import torch.distributed.checkpoint as dcp

        model = network().to(torch.bfloat16)
        dcp.save({"model": model.state_dict(), "optimizer": {"param_groups": [{"lr": 0.25}]}}, checkpoint_id=self.folder / "step_1", no_dist=True)
        shown = json.loads(self.triage("show", self.folder / "step_1", "--json").stdout)
        self.assertEqual(shown["scalars"]["optimizer.param_groups.0.lr"], 0.25)
        wanted = {f"model.{key}": [str(one.dtype)[6:], list(one.shape)] for key, one in model.state_dict().items()}
        self.assertEqual({one["name"]: [one["dtype"], one["shape"]] for one in shown["tensors"]}, wanted)


if __name__ == "__main__":
    unittest.main()
