"""Loads that fail in a training loop of one's own."""
import argparse
import collections
import json
import os
import pathlib
import re
import time

import numpy
import torch
from follow import Advice
from nets import Net, compiled_by_layer
from safetensors.torch import save_file

LOAD = """
    import torch
    from nets import *
    model = {model}
    state = torch.load(path)
    model.load_state_dict({weights})  # advice replaces this
"""
RESUME = """
    import torch
    from nets import *
    model = Net(layers=0)
    optimizer = {optimizer}  # advice replaces this
    state = torch.load(path)
    model.load_state_dict(state["model"])
    optimizer.load_state_dict(state["optimizer"])
    model(torch.ones(6)).sum().backward()
    optimizer.step()
"""


def load(model="Net()", weights='state["model"]'):
    return LOAD.format(model=model, weights=weights)


class Scripts(Advice):
    def save(self, model, epochs=(1, 2), optimizer=None, folder=".", **more):
        optimizer = optimizer or torch.optim.Adam(model.parameters())
        for epoch in epochs:
            model(torch.randn(4, 6)).square().sum().backward()
            optimizer.step()
            path = self.run_folder / folder / f"epoch_{epoch}.pt"
            path.parent.mkdir(exist_ok=True)
            torch.save({"model": model.state_dict(), "optimizer": optimizer.state_dict(), "epoch": epoch, **more}, path)
            os.utime(path, (time.time() - 86400 + 600 * epoch,) * 2)
        return path

    def has_weights_of(self, model):
        def check(job):
            for mine, theirs in zip(job["model"].parameters(), model.parameters(), strict=True):
                self.assertTrue(torch.equal(mine, theirs))

        return check

    def test_a_prefix_with_batch_norm(self):
        build = "nn.Sequential(nn.Linear(6, 4), nn.BatchNorm1d(4))"
        path = self.save(torch.nn.DataParallel(eval(build, {"nn": torch.nn})))
        has_count = lambda job: self.assertEqual(job["model"][1].num_batches_tracked, 2)  # noqa: E731
        self.follow(load(build), path, ["DataParallel"], ["python", "shell"], has_count)

    def test_a_whole_model_and_a_state_dict_are_mistaken_for_each_other(self):
        torch.save(Net(), self.run_folder / "whole.pt")
        script = "import torch\nfrom nets import *\nmodel = Net()\n{}  # advice replaces this"
        wrong = script.format("model.load_state_dict(torch.load(path, weights_only=False))")
        self.follow(wrong, self.run_folder / "whole.pt", ["a whole model"], ["python"])
        self.follow(script.format("torch.load(path).eval()"), self.save(Net()), ["a state dict"], ["python"])
        refusal = self.triage("export", self.run_folder / "whole.pt", "--out", self.home / "whole.safetensors")
        self.assertIn("whole pickled model", refusal.stderr)

    def test_prefixes(self):
        ddp, compiled = "torch.nn.DataParallel({})", "torch.compile({}, backend='eager')"
        for name, saved, built, says in (
            ("ddp", ddp, "{}", "DataParallel"),
            ("to-ddp", "{}", ddp, "job's model have.*DataParallel"),
            ("both", ddp.format(compiled), "{}", "DataParallel.*torch.compile"),
            ("swap", ddp, compiled, "DataParallel.*torch.compile"),
            ("inside", "compiled_by_layer({})", "{}", "torch.compile"),
            ("to-inside", "{}", "compiled_by_layer({})", "torch.compile"),
        ):
            # The keys of the larger one do not fit in a line of the log.
            for layers in (2, 70):
                with self.subTest(name=name, layers=layers):
                    net = f"Net(layers={layers})"
                    model = eval(saved.format(net), {"torch": torch, "Net": Net, "compiled_by_layer": compiled_by_layer})
                    path = self.save(model, [1], folder=f"{name}-{layers}")
                    self.follow(load(built.format(net)), path, [says], ["python", "shell"], self.has_weights_of(model))

    def test_an_export_leaves_the_run_as_it_was(self):
        path = self.save(torch.nn.DataParallel(Net()))
        self.follow(load(), path, ["prefix"], ["python", "shell"])
        self.assertEqual(self.triage("latest", self.run_folder).stdout.strip(), str(path))

    def test_the_whole_save_is_given_for_its_weights(self):
        model = Net()
        self.follow(load(weights="state"), self.save(model), [r'under \["model"\]'], ["python", "shell"], self.has_weights_of(model))

    def test_other_layers(self):
        self.save(Net(layers=3), [1])
        self.follow(load("Net(layers=3)"), self.save(Net(), [2]), ["lacks 4 tensors", "epoch_1.pt has the model's keys"], ["path"])

    def test_a_shape_has_changed(self):
        self.save(Net(classes=7), [1])
        says = [r"head.weight is \[5, 8\]", "classes", "epoch_1.pt has the model's shapes"]
        self.follow(load("Net(classes=7)"), self.save(Net(), [2]), says, ["path", "python"])

    def test_ungathered_weights(self):
        for name, flatten in (("empty", lambda one: one.new_empty(0)), ("flattened", torch.flatten)):
            with self.subTest(name):
                path = self.save(Net(), folder=name)
                state = torch.load(path)
                torch.save(state | {"model": {key: flatten(one) for key, one in state["model"].items()}}, path)
                self.follow(load(), path, [f"no usable weights.*{name}", "epoch_1.pt has whole weights"], ["path"])

    def test_bare_weights(self):
        model = Net()
        torch.save(model.state_dict(), self.run_folder / "best.pt")
        self.follow(load(), self.run_folder / "best.pt", ["bare weights"], ["python"], self.has_weights_of(model))
        self.save(model)
        self.follow(load(), self.run_folder / "best.pt", ["bare weights", "epoch_2.pt holds the full state"], ["path"])

    def test_another_optimizer(self):
        for name in ("SGD", "RMSprop", "Adagrad"):
            with self.subTest(name):
                model = Net(layers=0)
                optimizer = getattr(torch.optim, name)(model.parameters(), lr=0.01, **({"momentum": 0.9} if name == "SGD" else {}))
                path = self.save(model, optimizer=optimizer, folder=name)
                self.follow(RESUME.format(optimizer="torch.optim.Adam(model.parameters())"), path, [name], ["python"])

    def test_other_groups(self):
        model = Net(layers=0)
        optimizer = torch.optim.AdamW(model.head.parameters())
        script = RESUME.format(optimizer="torch.optim.AdamW(model.parameters())")
        self.follow(script, self.save(model, [1, 2], optimizer), ["1 parameter group of 2"], ["python"])
        optimizer.add_param_group({"params": model.body.parameters(), "lr": 1e-5})
        self.follow(script, self.save(model, [3, 4, 5], optimizer), ["2 parameter groups", "since epoch_3.pt"], ["python"])

    def test_a_key_was_never_saved(self):
        path = self.save(Net(), best_top1=0.5, meta={"iteration": 9})
        self.follow(load(weights='state["state_dict"]'), path, ['nearest is "model"'], ["python"])
        for key, value in (("best", 0.5), ("iteration", 9), ("epochs", 2)):
            script = f"import torch\nckpt = torch.load(path)\nvalue = ckpt['{key}']  # advice replaces this"
            self.follow(script, path, ["best_top1"], ["python"], lambda job, value=value: self.assertEqual(job["value"], value))

    def test_wrong_paths(self):
        model = Net()
        path = self.save(model, [9, 10], folder="saves")
        (path.parent / "config.json").write_text(json.dumps({"lr": 0.1}))
        (path.parent / "config.yaml").write_text("lr: 0.1\n")
        for given, says in (
            ("saves", "folder"),
            ("epoch_10.pt", "wrong folder"),
            ("saves/saves/epoch_10.pt", "wrong folder"),
            ("saves/epoch-10.pt", "spelled nearly"),
            ("save/epoch_10.pt", "spelled nearly"),
            ("saves/epoch_010.pth", "spelled nearly"),
            ("saves/epoch_11.pt", "There is no saves/epoch_11.pt, here or in the trash"),
            ("saves/config.json", "no checkpoint"),
            ("saves/config.yaml", "no checkpoint"),
        ):
            with self.subTest(given):
                self.follow(load(), self.run_folder / given, [says], ["path"], self.has_weights_of(model))

    def test_a_save_in_our_trash(self):
        self.save(Net(), [1, 2, 3, 4])
        self.assertEqual(self.triage("prune", self.run_folder, "--keep-last", 1, "--yes").returncode, 0)
        self.follow(load(), self.run_folder / "epoch_2.pt", ["trash"], ["path", "shell"])

    def test_safetensors_under_a_pickles_name(self):
        save_file(Net().state_dict(), self.run_folder / "model.pt")
        script = "import torch\nfrom nets import *\nstate = torch.load(path)  # advice replaces this\nNet().load_state_dict(state)"
        self.follow(script, self.run_folder / "model.pt", ["safetensors file"], ["python"])

    def test_refused_classes(self):
        values = {
            "args": argparse.Namespace(out=pathlib.Path("/a"), span=range(3)),
            "scalars": [numpy.float32(1), numpy.int64(1), numpy.bool_(True), numpy.str_("a")],
            "arrays": [numpy.random.get_state(), numpy.zeros(2, "float16"), numpy.array([None])],
        }
        script = "import torch\n# advice goes here\nstate = torch.load(path)"
        self.follow(script, self.save(Net(), **values), ["UInt32DType"], ["python"])

    def test_classes_that_cannot_be_allowed(self):
        model = Net()
        path = self.save(model, history=collections.defaultdict(list, loss=[1.0]))
        script = "import torch\nstate = torch.load(path)  # advice replaces this"
        answer = self.explain(script, path)
        self.assertIn("defaultdict", answer["remedy"])
        self.assertIsInstance(self.run_job(*self.take(answer["steps"][0], script, path)), dict)
        self.take(answer["steps"][1], script, path)
        model.load_state_dict(torch.load(self.run_folder / "ckpt-triage-exports" / "weights-epoch_2.pt"))

    def test_another_world_size(self):
        for step in (10, 20):
            for rank in range(4):
                path = self.run_folder / f"global_step_{step}" / "actor" / f"model_world_size_4_rank_{rank}.pt"
                path.parent.mkdir(parents=True, exist_ok=True)
                torch.save(Net().state_dict(), path)
        script = "import torch\nfor rank in range({0}): torch.load(f'{{path}}/model_world_size_{0}_rank_{{rank}}.pt')"
        ranks = re.search(r"Start the job with (\d+) ranks", self.explain(script.format(2), path.parent)["remedy"])[1]
        self.assertIsInstance(self.run_job(script.format(ranks), path.parent), dict)
